package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
)

// update times one update, which must add that many records.
func (b *bench) update(db string, records int64) usage {
	u := b.gangsaw("update-database", "--db", db, "-o", "json")
	var summary struct {
		Records int64 `json:"records"`
		Servers []any `json:"servers"`
	}
	check(json.Unmarshal([]byte(u.output), &summary))
	if summary.Records != records || records == 0 && len(summary.Servers) > 0 {
		check(fmt.Errorf("an update that had %d records to add printed %s", records, u.output))
	}
	return u
}

func (b *bench) updates() {
	b.build("db", b.split(b.input("combined", b.mb/10), 1000, false))()
	idle := b.inTurn(func() usage { return b.update("db", 0) })[0]
	atMost("nothing new in 1,000 files (no server spawned)", idle.seconds(), 0.5, " s")

	grown, more := b.input("combined", b.mb), b.input("combined", 1)
	path := filepath.Join(b.dir, "growing.log")
	measure(b.command("cp", grown.path, path))
	measure(b.command("sync"))
	grown.path = path
	built := b.inTurn(b.build("db", grown))[0]
	appended := b.inTurn(func() usage {
		appendFile(path, more.path)
		return b.update("db", more.Records)
	})[0]
	atMost("1 MB appended, to the time of the build", appended.seconds()/built.seconds(), 0.1, " times")
	check(os.Remove(path))

	b.manyUpdates()
}

func appendFile(path, from string) {
	file := must(os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600))
	must(file.Write(must(os.ReadFile(from))))
	check(file.Close())
}

// manyUpdates shows what compaction leaves of 1,000 small updates.
func (b *bench) manyUpdates() {
	whole := b.input("combined", b.mb/10)
	parts := must(filepath.Glob(filepath.Join(b.split(whole, 1000, false).path, "*")))
	whole.path = filepath.Join(b.dir, "growing.log")
	check(os.RemoveAll(filepath.Join(b.dir, "grown")))
	var updates series
	for _, part := range parts {
		appendFile(whole.path, part)
		updates = append(updates, b.gangsaw("update-database", "--db", "grown", whole.path, "--set", "log.processing.distributed.method=one_processor"))
	}
	b.verify("grown", whole)
	b.build("db", whole)()
	check(os.Remove(whole.path))
	query := func(db string) func() usage {
		return func() usage {
			return b.gangsaw("query", "--db", db, "select path, count(*), sum(bytes) from logs group by 1 order by 2 desc limit 10")
		}
	}
	runs := b.inTurn(query("grown"), query("db"))
	atMost("after "+strconv.Itoa(len(parts))+" updates: size, to one build's", b.storedBytes("grown")/b.storedBytes("db"), 1.25, " times")
	atMost("  a query's time, to one build's", runs[0].over(runs[1]), 1.5, " times")
	note("  an update, of the first and of the last hundred", "%.3f s, %.3f s", updates[:100].seconds(), updates[len(updates)-100:].seconds())
}
