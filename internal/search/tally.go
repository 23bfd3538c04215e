package search

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/gangsaw/gangsaw/internal/record"
)

const (
	// entryOverhead is about what a value costs in a tally beside its text.
	entryOverhead = 80
	// sampledHashes estimates a count of distinct values to within about one percent.
	sampledHashes = 1 << 15
)

// Tally is what one field holds in the selected records.
type Tally struct {
	Field string `json:"field"`
	// Types are the types of its values: more than one only for a field that has values in extra.
	Types []string `json:"types"`
	// Count counts its values, and InExtra those of them that are in extra.
	Count   int64 `json:"count"`
	InExtra int64 `json:"in_extra"`
	// Distinct counts its different values.
	Distinct int64 `json:"distinct"`
	// Top are the commonest, commonest first.
	Top []ValueCount `json:"top"`
	// Approximate says that there were too many values to keep: Distinct is an estimate, and counts in Top may be low.
	Approximate bool `json:"approximate"`
}

// ValueCount is a value and how often it occurs. The value is a string, a json.Number or a bool.
type ValueCount struct {
	Value any   `json:"value"`
	Count int64 `json:"count"`
}

type tallyEntry struct {
	text  string
	typ   record.Type
	count int64
}

// tally counts a field's values in bounded memory. Once full, it forgets the rarer half of them.
type tally struct {
	sync.Mutex
	budget, used   int
	entries        map[string]*tallyEntry
	types          [record.JSON + 1]bool
	count, inExtra int64
	sample         *hashSample // nil until something is forgotten
}

func (t *tally) add(typ record.Type, text []byte, count int64) {
	t.types[typ] = true
	t.count += count
	if entry := t.entries[string(text)]; entry != nil {
		entry.count += count
		return
	}
	entry := &tallyEntry{string(text), typ, count}
	t.entries[entry.text] = entry
	if t.sample != nil {
		t.sample.add(entry.text)
	}
	if t.used += len(text) + entryOverhead; t.used > t.budget {
		t.forget()
	}
}

func (t *tally) forget() {
	if t.sample == nil {
		t.sample = &hashSample{hashes: map[uint64]struct{}{}}
		for text := range t.entries {
			t.sample.add(text)
		}
	}
	entries := slices.SortedFunc(maps.Values(t.entries), func(a, b *tallyEntry) int { return cmp.Compare(a.count, b.count) })
	for ; t.used > t.budget/2; entries = entries[1:] {
		delete(t.entries, entries[0].text)
		t.used -= len(entries[0].text) + entryOverhead
	}
}

func commonestFirst(a, b *tallyEntry) int {
	if a.count != b.count {
		return cmp.Compare(b.count, a.count)
	}
	return cmp.Compare(a.text, b.text)
}

func (t *tally) result(field string, limit int) Tally {
	result := Tally{Field: field, Count: t.count, InExtra: t.inExtra, Distinct: int64(len(t.entries)), Approximate: t.sample != nil}
	if t.sample != nil {
		result.Distinct = min(t.count, int64(len(t.sample.hashes))<<t.sample.level)
	}
	for typ, seen := range t.types {
		if seen {
			result.Types = append(result.Types, record.Type(typ).String())
		}
	}
	// Only what beats the least of the best so far is kept, which spares sorting them all.
	var best []*tallyEntry
	var least *tallyEntry
	for _, entry := range t.entries {
		if least != nil && commonestFirst(entry, least) > 0 {
			continue
		}
		if best = append(best, entry); limit > 0 && len(best) > 2*limit {
			slices.SortFunc(best, commonestFirst)
			best, least = best[:limit], best[limit-1]
		}
	}
	slices.SortFunc(best, commonestFirst)
	if limit > 0 {
		best = best[:min(limit, len(best))]
	}
	for _, entry := range best {
		result.Top = append(result.Top, ValueCount{entry.value(), entry.count})
	}
	return result
}

func (e *tallyEntry) value() any {
	switch {
	case e.typ == record.Bool:
		return e.text == "true"
	case (e.typ == record.Int || e.typ == record.Float) && json.Valid([]byte(e.text)):
		return json.Number(e.text)
	default:
		return e.text
	}
}

// hashSample holds the hashes that end in level zero bits: one in 2^level of the distinct values.
type hashSample struct {
	hashes map[uint64]struct{}
	level  uint
}

func (s *hashSample) add(text string) {
	if hash := xxh3.HashString(text); hash&(1<<s.level-1) == 0 {
		s.hashes[hash] = struct{}{}
	}
	if len(s.hashes) > sampledHashes {
		s.level++
		maps.DeleteFunc(s.hashes, func(hash uint64, _ struct{}) bool { return hash&(1<<s.level-1) != 0 })
	}
}
