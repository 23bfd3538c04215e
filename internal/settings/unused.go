package settings

import (
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/gangsaw/gangsaw/internal/fault"
	"github.com/gangsaw/gangsaw/profile"
)

// sweep accounts for the nodes under p that no field took.
func (d *decoder) sweep(p place, strict bool) {
	strict = strict || d.strict[p.node]
	known := d.expected[p.node]
	for _, node := range p.children() {
		child := p.member(node)
		_, open := d.expected[node]
		switch {
		case d.taken[node]:
		case open:
			d.sweep(child, strict)
		case strict:
			child.fail("unknown key %q; %s", node.Name, fault.Suggest(node.Name, known))
		default:
			if meant := meantKey(node.Name, known); meant != "" {
				child.warn("unknown key %q is ignored; did you mean %q?", node.Name, meant)
			} else if strings.HasPrefix(node.Where, "--") {
				child.warn("this key means nothing to gangsaw, and is ignored")
			}
			d.report.Unused = append(d.report.Unused, Unused{Key: child.key, Where: node.Where, Values: countValues(node)})
		}
	}
}

// nearestKey returns the key that an unknown name is probably a slip for. It is stricter than fault.Suggest,
// because Sawmill's profiles are full of keys that are right there and unknown here.
func nearestKey(name string, known []string) string {
	slips := 1
	if len(name) > 5 {
		slips = 2
	}
	for _, candidate := range known {
		if len(name) <= len(candidate)+slips && levenshtein.ComputeDistance(strings.ToLower(name), candidate) <= slips {
			return candidate
		}
	}
	return ""
}

// meantKey also knows a section that is written at the wrong depth.
func meantKey(name string, known []string) string {
	if name == "output" { // Every Sawmill profile has it.
		return ""
	}
	for _, section := range []string{"log.source", "log.processing", "log.processing.distributed"} {
		if strings.HasSuffix(section, "."+name) {
			return section
		}
	}
	return nearestKey(name, known)
}

func countValues(node *profile.Node) int {
	count := 0
	for _, child := range node.Children {
		count += countValues(child)
	}
	return max(count, 1)
}
