package parseserver

import (
	"net/http"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// scrapeTimeout is Prometheus's own default.
const scrapeTimeout = 10 * time.Second

func (s *service) metricsServer() *http.Server {
	opts := func(name, help string) prometheus.Opts {
		return prometheus.Opts{Namespace: "gangsaw", Subsystem: "parse_server", Name: name, Help: help}
	}
	counter := func(name, help string, value *atomic.Int64, unit float64) prometheus.Collector {
		return prometheus.NewCounterFunc(prometheus.CounterOpts(opts(name, help)), func() float64 { return float64(value.Load()) * unit })
	}
	gauge := func(name, help string, value func() int64) prometheus.Collector {
		return prometheus.NewGaugeFunc(prometheus.GaugeOpts(opts(name, help)), func() float64 { return float64(value()) })
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(
		collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		counter("chunks_total", "Chunks parsed.", &s.chunks, 1),
		counter("bytes_total", "Bytes of log text parsed.", &s.bytes, 1),
		counter("records_total", "Records made.", &s.records, 1),
		counter("rejects_total", "Entries rejected.", &s.rejects, 1),
		counter("busy_seconds_total", "Time that workers spent on chunks.", &s.micros, 1e-6),
		counter("refused_total", "Calls that were refused or ended by a bad request.", &s.failedCalls, 1),
		gauge("streams", "Runs that are connected.", s.open.Load),
		gauge("busy_workers", "Chunks being parsed.", s.busy.Load),
		gauge("workers", "Chunks that can be parsed at once.", func() int64 { return int64(s.workers) }),
	)
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	return &http.Server{Handler: mux, ReadTimeout: scrapeTimeout, WriteTimeout: scrapeTimeout}
}
