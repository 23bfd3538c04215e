package settings

import (
	"github.com/gangsaw/gangsaw/internal/fault"
	"github.com/gangsaw/gangsaw/profile"
)

// Where returns the file and line, or the flag, that gives a key or else the nearest group above it.
func Where(document *profile.Document, overrides []Override, key string) string {
	if key == "" {
		return ""
	}
	root, _ := overridden(document, overrides)
	return place{node: root, where: root.Where}.at(key).where
}

// Get returns a key as the overrides or the profile write it, or else with its default.
// It answers for unused keys too, and for a profile with wrong values in it.
func Get(document *profile.Document, overrides []Override, key string) (*profile.Node, error) {
	root, _ := overridden(document, overrides)
	key = document.Key(key)
	written := root.Find(key)
	if written != nil && (written.Value != "" || len(written.Children) > 0) {
		return written, nil
	}
	s, _ := Decode(document, overrides)
	all := encoder{showing: true, unsetToo: true}.tree(s)
	if standard := all.Find(key); standard != nil {
		return standard, nil
	}
	if written != nil {
		return written, nil
	}
	var known []string
	for _, tree := range []*profile.Node{all, root} {
		for name := range tree.Values() {
			known = append(known, name)
		}
	}
	if nearest := nearestKey(key, known); nearest != "" {
		return nil, fault.Usagef("%s is not set; did you mean %q?", key, nearest)
	}
	return document.Get(key) // It fails, and names what the nearest group holds.
}
