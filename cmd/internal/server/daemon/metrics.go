package daemon

import (
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/plangate/plangate/cmd/internal/server/door"
	"github.com/plangate/plangate/engine"
)

// metrics has no label that a client chooses, so a client cannot make it grow.
type metrics struct {
	handler  http.Handler
	calls    *prometheus.CounterVec
	seconds  *prometheus.HistogramVec
	refusals *prometheus.CounterVec
	sweeps   *prometheus.CounterVec
	drifted  prometheus.Gauge
}

func newMetrics(front *door.Front) *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	with := promauto.With(prometheus.WrapRegistererWithPrefix("plangate_", registry))
	gauge := func(name, help string, read func() int) {
		with.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 { return float64(read()) })
	}
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return with.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	gauge("calls_in_progress", "Calls that are not answered yet, or whose answers are unread.", front.Calls)
	gauge("applies_running", "Applies that this daemon is running.", func() int { return front.Engine.Load().Applies })
	gauge("providers_running", "Provider processes.", func() int { return front.Engine.Load().Providers })
	for _, on := range engine.WaitParties() {
		with.NewCounterFunc(prometheus.CounterOpts{
			Name:        "wait_timeouts_total",
			Help:        "Waits that reached their bound, by what was waited on.",
			ConstLabels: prometheus.Labels{"on": string(on)},
		}, func() float64 { return float64(front.Engine.Waits().Count(on)) })
	}
	return &metrics{
		handler:  promhttp.HandlerFor(registry, promhttp.HandlerOpts{}),
		calls:    counter("calls_total", "Calls, by method and by ok or the name of their error.", "method", "outcome"),
		refusals: counter("http_refusals_total", "HTTP requests refused before they became a call.", "status"),
		sweeps:   counter("drift_sweeps_total", "Drift sweeps, by clean, drift, error or webhook_error.", "outcome"),
		drifted: with.NewGauge(prometheus.GaugeOpts{
			Name: "drifted_resources",
			Help: "Resources that the last sweep found drifted.",
		}),
		seconds: with.NewHistogramVec(prometheus.HistogramOpts{
			Name: "call_duration_seconds", Help: "Time to answer a call.",
			Buckets: prometheus.ExponentialBuckets(0.001, 4, 10),
		}, []string{"method"}),
	}
}

func (m *metrics) observeCall(method, outcome string, elapsed time.Duration) {
	m.calls.WithLabelValues(method, outcome).Inc()
	m.seconds.WithLabelValues(method).Observe(elapsed.Seconds())
}

func (m *metrics) observeRefusal(status int) { m.refusals.WithLabelValues(strconv.Itoa(status)).Inc() }
