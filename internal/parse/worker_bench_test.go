package parse_test

import (
	"os/exec"
	"testing"
	"time"

	"github.com/gangsaw/gangsaw/internal/settings"
)

// BenchmarkWorker is all that a parse server does with a chunk of the default size, but its transport.
func BenchmarkWorker(b *testing.B) {
	for _, c := range [][2]string{{"combined", "combined"}, {"json", "json"}, {"syslog", "syslog"}, {"java", "text"}} {
		b.Run(c[0], func(b *testing.B) {
			text, err := exec.CommandContext(b.Context(), "go", "run", "../../test/genlog", "-format", c[0], "-mb", "8.4").Output()
			if err != nil {
				b.Fatal(err)
			}
			worker, chunk, stored := newWorker(b, settings.Default()), chunkOf(c[1], text), 0
			b.SetBytes(int64(len(text)))
			b.ReportAllocs()
			best := time.Hour // On a shared machine it is far steadier than the mean.
			for b.Loop() {
				start := time.Now()
				result, err := worker.Parse(chunk)
				best = min(best, time.Since(start))
				if err != nil || result.GetRejects() != nil {
					b.Fatal(err, result.GetTallies())
				}
				stored = len(result.GetIndex())
				for _, column := range result.GetRecords().GetColumns() {
					stored += len(column.GetDictionaryPage()) + len(column.GetDataPage())
				}
			}
			b.ReportMetric(float64(best.Nanoseconds())/float64(len(text)), "best-s/GB")
			b.ReportMetric(float64(len(text))/float64(stored), "raw/stored")
		})
	}
}
