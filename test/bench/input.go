package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// input is generated logs and their true totals.
type input struct {
	path   string // a file, or a directory of files
	format string

	Records  int64            `json:"records"`
	Size     int64            `json:"size"`
	SumBytes int64            `json:"sum_bytes"`
	ByStatus map[string]int64 `json:"by_status"`
}

func (in input) gigabytes() float64 { return float64(in.Size) / 1e9 }

// cached makes a directory of inputs unless an earlier run finished making it.
func (b *bench) cached(name string, fill func(dir string)) string {
	dir := filepath.Join(b.dir, name)
	if _, err := os.Stat(dir); err != nil {
		check(os.RemoveAll(dir + ".part"))
		check(os.Mkdir(dir+".part", 0o750))
		fill(dir + ".part")
		check(os.Rename(dir+".part", dir))
	}
	return dir
}

// input returns a generated file, read once so that it is in the page cache.
func (b *bench) input(format string, mb int) input {
	dir := b.cached(fmt.Sprintf("%s-%d", format, mb), func(dir string) {
		text, truth := must(os.Create(filepath.Join(dir, "input.log"))), must(os.Create(filepath.Join(dir, "truth.json")))
		generate := b.command(b.genlog, "-format", format, "-mb", strconv.Itoa(mb))
		generate.Stdout, generate.Stderr = text, truth
		check(generate.Run())
		check(text.Sync())
		check(text.Close())
		check(truth.Close())
	})
	in := input{path: filepath.Join(dir, "input.log"), format: format}
	check(json.Unmarshal(must(os.ReadFile(filepath.Join(dir, "truth.json"))), &in))
	warm(in.path)
	return in
}

// split returns the same lines as a directory of files of about equal size.
func (b *bench) split(in input, files int, compress bool) input {
	whole := in.path
	in.path = b.cached(fmt.Sprintf("%s-%d-in-%d", in.format, in.Size/1e6, files), func(dir string) {
		measure(b.command("split", "-d", "-a5", "-n", "l/"+strconv.Itoa(files), whole, filepath.Join(dir, "access-")))
		if compress {
			measure(b.command("gzip", "-r", dir))
		}
		measure(b.command("sync"))
	})
	warm(in.path)
	return in
}

func eachFile(root string, visit func(path string, size int64)) {
	check(filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			visit(path, must(entry.Info()).Size())
		}
		return err
	}))
}

func warm(root string) {
	eachFile(root, func(path string, _ int64) {
		file := must(os.Open(path))
		must(io.Copy(io.Discard, file))
		check(file.Close())
	})
}

func (b *bench) storedBytes(db string) (total float64) {
	eachFile(filepath.Join(b.dir, db), func(_ string, size int64) { total += float64(size) })
	return total
}

// verify fails the run unless the database holds exactly the input's totals.
func (b *bench) verify(db string, in input) {
	const totals = "select coalesce(status, 0)::text as status, count(*) as records, coalesce(sum(bytes), 0) as bytes from logs group by 1"
	got := input{ByStatus: map[string]int64{}}
	for line := range strings.Lines(b.gangsaw("query", "--db", db, "-o", "json", totals).output) {
		var row struct {
			Status  string `json:"status"`
			Records int64  `json:"records"`
			Bytes   int64  `json:"bytes"`
		}
		check(json.NewDecoder(bytes.NewBufferString(line)).Decode(&row))
		got.Records, got.SumBytes, got.ByStatus[row.Status] = got.Records+row.Records, got.SumBytes+row.Bytes, row.Records
	}
	hasRequests := in.format != "syslog"
	if got.Records != in.Records || hasRequests && (got.SumBytes != in.SumBytes || !maps.Equal(got.ByStatus, in.ByStatus)) {
		check(fmt.Errorf("%s holds %+v, and the generator wrote %+v", db, got, in))
	}
}
