package profile

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/gangsaw/gangsaw/internal/fault"
)

// Node is a value or a group. An empty group and an empty value are the same thing.
type Node struct {
	Name, Value string
	// Children are in the order in which they were first named.
	Children []*Node
	// Where is "file:line", or whatever else gave the node, for messages.
	Where string

	byName map[string]*Node
	// written is the last statement that names exactly this node, if it still counts.
	written *statement
}

// Find returns the node at a dotted key under n, or nil. It may be called on nil.
func (n *Node) Find(key string) *Node {
	for name := range strings.SplitSeq(key, ".") {
		if n == nil {
			return nil
		}
		n = n.byName[name]
	}
	return n
}

// Put gives a dotted key under n a value, in place of whatever it held, and creates the groups above it.
func (n *Node) Put(key, value, where string) error {
	path, err := splitKey(key)
	if err != nil {
		return err
	}
	n.reach(path, where).assign(value, where)
	return nil
}

// Member returns the child of n with this name, dots and all, and adds it if there is none.
func (n *Node) Member(name string) *Node {
	return n.reach([]string{name}, n.Where)
}

func (n *Node) reach(path []string, where string) *Node {
	for _, name := range path {
		child := n.byName[name]
		if child == nil {
			if n.byName == nil {
				n.Value, n.byName = "", map[string]*Node{}
				if n.written != nil && !n.written.group {
					n.written = nil
				}
			}
			child = &Node{Name: name, Where: where}
			n.byName[name], n.Children = child, append(n.Children, child)
		}
		n = child
	}
	return n
}

func (n *Node) assign(value, where string) {
	*n = Node{Name: n.Name, Value: value, Where: where}
}

// merge applies statements in order: groups of one name add up, and the last value wins.
func (n *Node) merge(file string, statements []*statement) {
	for _, s := range statements {
		where := fmt.Sprintf("%s:%d", file, s.line)
		target := n.reach(s.path, where)
		if !s.group {
			target.assign(s.value, where)
		}
		target.Value, target.written = s.value, s
		target.merge(file, s.body)
	}
}

func (n *Node) names() []string {
	names := make([]string, len(n.Children))
	for i, child := range n.Children {
		names[i] = child.Name
	}
	return names
}

// Values yields every value under n, in order, with its dotted key.
func (n *Node) Values() iter.Seq2[string, string] {
	return func(yield func(key, value string) bool) { n.yieldValues("", yield) }
}

func (n *Node) yieldValues(prefix string, yield func(key, value string) bool) bool {
	for _, child := range n.Children {
		key := prefix + child.Name
		if len(child.Children) == 0 && !yield(key, child.Value) || !child.yieldValues(key+".", yield) {
			return false
		}
	}
	return true
}

// Text writes the children of n in .cfg syntax.
func (n *Node) Text() string {
	var text strings.Builder
	n.write(&text, "")
	return text.String()
}

func (n *Node) write(text *strings.Builder, indent string) {
	for _, child := range n.Children {
		fmt.Fprintf(text, "%s%s = ", indent, QuoteName(child.Name))
		if len(child.Children) == 0 {
			text.WriteString(Quote(child.Value) + "\n")
			continue
		}
		text.WriteString("{\n")
		child.write(text, indent+"  ")
		text.WriteString(indent + "}\n")
	}
}

// Quote writes a value in double quotes, so that it reads back as it is.
func Quote(value string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(value) + `"`
}

// QuoteName writes one name, in quotes if it would not read back bare.
func QuoteName(name string) string {
	if name == "" || strings.Contains(name, ".") || strings.ContainsFunc(name, endsName) {
		return Quote(name)
	}
	return name
}

func splitKey(key string) ([]string, error) {
	path := strings.SplitN(key, ".", maxDepth+1)
	switch {
	case len(path) > maxDepth:
		return nil, fault.Usagef("the key %.40q... has more than %d parts", key, maxDepth)
	case slices.Contains(path, "") || strings.ContainsFunc(key, endsName):
		return nil, fault.Usagef("%q is not a key; join names with single dots, as in log.processing.distributed.method", key)
	}
	return path, nil
}
