package prometheus_test

import (
	"bufio"
	"fmt"
	"net/http"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/snug-k8s/snug/internal/source/prometheus"
)

// BenchmarkRead reads 14 days of 2,000 Deployments, each with two pods of one container. The server
// is a stub in the same process, so the time includes making the answers and leaves out evaluating PromQL.
func BenchmarkRead(b *testing.B) {
	const workloads, replicas = 2000, 2
	var queries atomic.Int64
	url := serve(b, func(response http.ResponseWriter, r *http.Request) {
		queries.Add(1)
		number := func(name string) int64 { n, _ := strconv.ParseInt(r.FormValue(name), 10, 64); return n }
		query, start, end, step := r.FormValue("query"), number("start"), number("end"), number("step")
		var variants [16][]byte
		for v := range variants {
			for t := start; step > 0 && t <= end; t += step {
				value := float64(200+(t/step*37+int64(v))%100) * mib
				if strings.Contains(query, "cpu") {
					value /= 997 * mib
				}
				variants[v] = fmt.Appendf(variants[v], `,[%d,"%s"]`, t, strconv.FormatFloat(value, 'f', -1, 64))
			}
		}
		w := bufio.NewWriterSize(response, 64<<10)
		defer w.Flush()
		fmt.Fprint(w, `{"status":"success","data":{"result":[`)
		for pod, comma := 0, ""; pod < workloads*replicas; pod, comma = pod+1, "," {
			n := pod / replicas
			head := fmt.Sprintf(`%s{"metric":{"namespace":"team-%d"`, comma, n%50)
			switch {
			case strings.Contains(query, "kube_pod_owner"):
				fmt.Fprintf(w, `%s,"pod":"pod-%d","owner_kind":"ReplicaSet","owner_name":"set-%d"}}`, head, pod, n)
			case strings.Contains(query, "kube_replicaset_owner"):
				fmt.Fprintf(w, `%s,"replicaset":"set-%d","owner_kind":"Deployment","owner_name":"app-%[2]d"}}`, head, n)
			case step > 0:
				fmt.Fprintf(w, `%s,"pod":"pod-%d","container":"app"},"values":[%s]}`, head, pod, variants[pod%len(variants)][1:])
			}
		}
		fmt.Fprint(w, "]}}")
	})
	source, err := prometheus.New(b.Context(), prometheus.Options{URL: url}, nil)
	if err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		result, err := source.Read(b.Context(), prometheus.Request{From: at(0), To: at(14 * 24)})
		if err != nil {
			b.Fatal(err)
		}
		if len(result.Histories) != workloads || result.Histories[ref("apps", "Deployment", "team-0", "app-0")]["app"].Covered() < 335*time.Hour {
			b.Fatalf("got %d workloads, want %d with 14 days each", len(result.Histories), workloads)
		}
	}
	// Sys never shrinks, so it is the most that the process has taken from the system.
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	b.ReportMetric(float64(queries.Load())/float64(b.N), "queries/op")
	b.ReportMetric(float64(memory.Sys)/mib, "peak-MiB")
}
