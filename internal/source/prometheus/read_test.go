package prometheus_test

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/snug-k8s/snug/internal/source"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/types"

	"github.com/snug-k8s/snug/internal/engine/sizing"
	"github.com/snug-k8s/snug/internal/model/compute"
	"github.com/snug-k8s/snug/internal/model/usage"
	"github.com/snug-k8s/snug/internal/model/workload"
	"github.com/snug-k8s/snug/internal/source/prometheus"
	"github.com/snug-k8s/snug/internal/source/usagefile"
	"github.com/snug-k8s/snug/test/promtest"
)

const mib = compute.MiB

// at is so many hours into the made-up history.
func at(hours float64) time.Time {
	return time.Date(2024, 3, 4, 0, 0, 0, 0, time.UTC).Add(time.Duration(math.Round(hours*60)) * time.Minute)
}

func ref(group, kind, namespace, name string) workload.Ref {
	return workload.Ref{Group: group, Kind: kind, Namespace: namespace, Name: name}
}

func flat(cores, bytes float64) func(time.Time) (float64, float64) {
	return func(time.Time) (float64, float64) { return cores, bytes }
}

// daily has a peak each noon, and CPU that is up to a quarter off from minute to minute.
func daily(seed uint64) func(time.Time) (float64, float64) {
	return func(t time.Time) (float64, float64) {
		busy := 0.7 - 0.3*math.Cos(t.Sub(at(0)).Hours()/24*2*math.Pi)
		return busy * (0.75 + rand.New(rand.NewPCG(seed, uint64(t.Unix()))).Float64()/2), (300 + 200*busy) * mib
	}
}

// run adds a pod with a container "app", and its owners, nearest first.
func run(d *promtest.Data, namespace, pod string, from, to float64, use func(time.Time) (float64, float64), owners ...string) {
	key := usagefile.Key{Namespace: namespace, Workload: pod, Container: "app"}
	child := "Pod/" + pod
	for _, owner := range owners {
		d.Owner(namespace, child, owner, at(from), at(to))
		child = owner
		key.Kind, key.Workload, _ = strings.Cut(owner, "/")
	}
	d.Run(promtest.Container{Key: key, Pod: pod, From: at(from), To: at(to), Use: use, ResetEvery: 97 * time.Minute})
}

func shop() *promtest.Data {
	d := &promtest.Data{}
	// A rollout, in the middle of a step.
	run(d, "shop", "web-old-1", 0, 20.05, daily(1), "ReplicaSet/web-old", "Deployment/web")
	run(d, "shop", "web-old-2", 0, 20.05, daily(2), "ReplicaSet/web-old")
	run(d, "shop", "web-new-1", 20.05, 48, daily(3), "ReplicaSet/web-new", "Deployment/web")
	run(d, "shop", "web-new-2", 20.05, 48, daily(4), "ReplicaSet/web-new")
	// A burst every five minutes, and a memory peak that a single scrape sees.
	run(d, "shop", "db-0", 0, 48, func(t time.Time) (cores, bytes float64) {
		cores, bytes = 0.2, 500*mib
		if t.Minute()%5 == 3 {
			cores = 2
		}
		if t.Equal(at(30).Add(time.Minute)) {
			bytes = 2000 * mib
		}
		return cores, bytes
	}, "StatefulSet/db")
	for hour := 1.0; hour < 48; hour += 6 {
		run(d, "batch", fmt.Sprint("report-", hour, "-x"), hour, hour+0.1, flat(1.5, (200+hour)*mib), fmt.Sprint("Job/report-", hour), "CronJob/report")
	}
	return d
}

func read(t *testing.T, options prometheus.Options, request prometheus.Request) (*source.Result, error) {
	t.Helper()
	source, err := prometheus.New(t.Context(), options, nil)
	if err != nil {
		return nil, err
	}
	if request.To.IsZero() {
		request.From, request.To = at(0), at(48)
	}
	return source.Read(t.Context(), request)
}

func mustRead(t *testing.T, options prometheus.Options, request prometheus.Request) *source.Result {
	t.Helper()
	result, err := read(t, options, request)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one with %q", err, text)
	}
}

func wantNote(t *testing.T, result *source.Result, text string) {
	t.Helper()
	if len(result.Notes) != 1 || !strings.Contains(result.Notes[0], text) {
		t.Errorf("got notes %q, want one with %q", result.Notes, text)
	}
}

func wantDoubt(t *testing.T, result *source.Result, text string) {
	t.Helper()
	if len(result.Doubts) != 1 || !strings.Contains(result.Doubts[0], text) {
		t.Errorf("got doubts %q, want one with %q", result.Doubts, text)
	}
}

func wantNear(t *testing.T, what string, got, want float64) {
	t.Helper()
	if !(math.Abs(got/want-1) <= 0.05) {
		t.Errorf("%s is %g, want within 5%% of %g", what, got, want)
	}
}

func wantWorkloads(t *testing.T, result *source.Result, want ...workload.Ref) {
	t.Helper()
	slices.SortFunc(want, workload.Ref.Compare)
	if diff := cmp.Diff(want, slices.SortedFunc(maps.Keys(result.Histories), workload.Ref.Compare)); diff != "" {
		t.Fatalf("workloads (-want +got):\n%s", diff)
	}
}

func wantSame(t *testing.T, got, want *source.Result) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmp.Comparer(func(a, b usage.History) bool { return a == b })); diff != "" {
		t.Errorf("result (-want +got):\n%.2000s", diff)
	}
}

// gateway stands before a server, and passes on the requests that intercept doesn't answer.
func gateway(t *testing.T, target string, intercept func(http.ResponseWriter, *http.Request) bool) string {
	address, err := url.Parse(target)
	if err != nil {
		t.Fatal(err)
	}
	proxy := httputil.NewSingleHostReverseProxy(address)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !intercept(w, r) {
			proxy.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestUsage(t *testing.T) {
	data := shop()
	options := prometheus.Options{URL: promtest.Start(t, data)}
	var progress []int
	result := mustRead(t, options, prometheus.Request{Progress: func(done, total int) { progress = append(progress, total-done) }})
	web, db, report := ref("apps", "Deployment", "shop", "web"), ref("apps", "StatefulSet", "shop", "db"), ref("batch", "CronJob", "batch", "report")
	wantWorkloads(t, result, web, db, report)
	if len(result.Notes) > 0 || !cmp.Equal(progress, []int{6, 5, 4, 3, 2, 1, 0}) {
		t.Errorf("got notes %q and work left %v, want no notes and a countdown from 6", result.Notes, progress)
	}

	likeTheFile := func(t *testing.T, result *source.Result) {
		// The file needs each pod under its workload.
		text := strings.NewReplacer(",web-old,", ",web,", ",web-new,", ",web,", ",ReplicaSet\n", ",Deployment\n").Replace(data.UsageFile())
		file, err := usagefile.Read("usage.csv", strings.NewReader(text))
		if err != nil || len(file) != 3 {
			t.Fatalf("got %d series and error %v, want 3", len(file), err)
		}
		for _, series := range file {
			key := workload.LenientRefTo(series.Namespace, "", series.Kind, series.Workload)
			if len(result.Histories[key]) != 1 || result.Periodic[key] != series.Periodic() {
				t.Fatalf("%s has %d containers and periodic %v", key, len(result.Histories[key]), result.Periodic[key])
			}
			settings := sizing.Options{MinHistory: 24 * time.Hour, Periodic: series.Periodic()}
			history := result.Histories[key]["app"]
			got, want := sizing.Steady(history, sizing.Recommendation{}, settings), sizing.Steady(series.History(), sizing.Recommendation{}, settings)
			t.Logf("%s: %v from Prometheus, %v from the file", key, got.Request, want.Request)
			wantNear(t, key.Name+"'s CPU", float64(got.Request[compute.CPU]), float64(want.Request[compute.CPU]))
			wantNear(t, key.Name+"'s memory", float64(got.Request[compute.Memory]), float64(want.Request[compute.Memory]))
			wantNear(t, key.Name+"'s limit", float64(got.MemoryLimit), float64(want.MemoryLimit))
			if got.Doubt != "" || history.Runs() != series.History().Runs() {
				t.Errorf("%s has doubt %q and runs %v, want none and %v", key, got.Doubt, history.Runs(), series.History().Runs())
			}
		}
	}
	t.Run("gives the numbers of a usage file", func(t *testing.T) { likeTheFile(t, result) })
	t.Run("so does VictoriaMetrics", func(t *testing.T) {
		likeTheFile(t, mustRead(t, prometheus.Options{URL: promtest.StartVictoriaMetrics(t, data)}, prometheus.Request{}))
	})

	t.Run("counts each pod once, through a rollout too", func(t *testing.T) {
		history := result.Histories[web]["app"]
		wantNear(t, "the hours covered", history.Covered().Hours(), 48)
		for age, hour := range history.Hours() {
			if pods := hour.Replicas.Pods(); pods > 2.05 || pods < 1.9 || hour.TotalCPUPeak.Cores() > 2.1*hour.CPUPeak.Cores() {
				t.Errorf("%d hours ago has %.2f pods and %.2f cores, where one of 2 pods peaks at %.2f", age, pods, hour.TotalCPUPeak.Cores(), hour.CPUPeak.Cores())
			}
		}
	})

	t.Run("sees a peak between steps", func(t *testing.T) {
		wantNear(t, "the peak", float64(result.Histories[db]["app"].Peaks().MemoryPeak.Bytes()), 2000*mib)
	})

	t.Run("keeps names as text", func(t *testing.T) {
		names := []string{"batch", "sh.p", ".*", `x"} or up{a="`, "x|shop", "\\", "\n", strings.Repeat("long", 2000)}
		wantWorkloads(t, mustRead(t, options, prometheus.Request{Namespaces: names}), report)
		odd := prometheus.Options{URL: options.URL, Cluster: `",job="kubelet`}
		wantNote(t, mustRead(t, odd, prometheus.Request{}), "has no container_memory_working_set_bytes")
	})

	t.Run("splits by time under a limit on samples", func(t *testing.T) {
		var queries atomic.Int32
		small := gateway(t, promtest.Start(t, data, "--query.max-samples=900"), func(http.ResponseWriter, *http.Request) bool { queries.Add(1); return false })
		wantSame(t, mustRead(t, prometheus.Options{URL: small}, prometheus.Request{}), result)
		if queries.Load() <= 21 {
			t.Errorf("%d queries were enough, so nothing was split", queries.Load())
		}
	})

	t.Run("splits by namespace under a limit on series", func(t *testing.T) {
		narrow := gateway(t, options.URL, func(w http.ResponseWriter, r *http.Request) bool {
			query := r.URL.Query().Get("query")
			if query == "" || strings.Contains(query, "namespace=~") {
				return false
			}
			http.Error(w, `{"status":"error","error":"the query exceeded the maximum number of series"}`, http.StatusUnprocessableEntity)
			return true
		})
		wantSame(t, mustRead(t, prometheus.Options{URL: narrow}, prometheus.Request{}), result)
	})
}

func TestOddClusters(t *testing.T) {
	d, idle := &promtest.Data{}, flat(0.1, 100*mib)
	run(d, "owners", "canary-a-1", 0, 1, idle, "ReplicaSet/canary-a", "Rollout/canary")
	run(d, "owners", "legacy-1-a", 0, 1, idle, "ReplicationController/legacy-1", "DeploymentConfig/legacy")
	run(d, "owners", "once-a", 0, 1, idle, "Job/once", "<none>/<none>")
	run(d, "owners", "pg-1", 0, 1, idle, "Cluster/pg")
	run(d, "owners", "pg-2", 1, 2, idle, "Cluster/pg")
	run(d, "owners", "thing-1", 0, 1, idle, "Thing/thing")
	run(d, "owners", "bare", 0, 1, idle, "<none>/<none>")
	run(d, "owners", "lost-a-1", 0, 1, idle, "ReplicaSet/lost-a")

	run(d, "no-state", "api-1", 0, 1, idle)
	run(d, "no-state", "api-2", 1, 2, idle)

	for hour := range 4 {
		job := fmt.Sprint("blink-", hour)
		run(d, "short", job+"-a", float64(hour)+0.1, float64(hour)+0.11, flat(1, 700*mib), "Job/"+job, "CronJob/blink")
	}

	run(d, "twin", "db-0", 0, 1, idle, "StatefulSet/db")
	run(d, "twin", "web-a-1", 0, 1, idle, "ReplicaSet/web-a", "Deployment/web")

	for cluster, cores := range map[string]float64{"east": 1, "west": 3} {
		d.Labels = promtest.Labels{"k8s_cluster": cluster}
		run(d, "fleet", "db-0", 0, 1, flat(cores, 100*mib), "StatefulSet/db")
	}

	onEachStore(t, d, testOddClusters)
}

func testOddClusters(t *testing.T, options prometheus.Options) {
	in := func(namespace string) prometheus.Request { return prometheus.Request{Namespaces: []string{namespace}} }

	t.Run("dead pods find their workloads", func(t *testing.T) {
		pg, request := ref("postgresql.cnpg.io", "Cluster", "owners", "pg"), in("owners")
		request.LivePods = map[types.NamespacedName]workload.Ref{{Namespace: "owners", Name: "pg-2"}: pg}
		result := mustRead(t, options, request)
		wantWorkloads(t, result, pg, ref("argoproj.io", "Rollout", "owners", "canary"), ref("apps.openshift.io", "DeploymentConfig", "owners", "legacy"),
			ref("batch", "Job", "owners", "once"), ref("", "Thing", "owners", "thing"))
		wantNote(t, result, `(2, such as "owners/bare")`)
		wantNear(t, "the hours covered", result.Histories[pg]["app"].Covered().Hours(), 2)
		if len(result.Periodic) > 0 {
			t.Errorf("got periodic %v, want none", result.Periodic)
		}
	})

	t.Run("without kube-state-metrics only live pods count", func(t *testing.T) {
		api, request := ref("apps", "Deployment", "no-state", "api"), in("no-state")
		request.LivePods = map[types.NamespacedName]workload.Ref{{Namespace: "no-state", Name: "api-2"}: api}
		result := mustRead(t, options, request)
		wantWorkloads(t, result, api)
		wantNote(t, result, "pods that are gone (1) are left out: install kube-state-metrics")
	})

	t.Run("a run that is scraped once gives its memory and a doubt", func(t *testing.T) {
		blink, result := ref("batch", "CronJob", "short", "blink"), mustRead(t, options, in("short"))
		wantWorkloads(t, result, blink)
		history := result.Histories[blink]["app"]
		wantNear(t, "the peak", float64(history.Peaks().MemoryPeak.Bytes()), 700*mib)
		if runs := history.Runs(); runs.Sampled() != 0 || runs.TooShort() != 3 {
			t.Errorf("got %d runs sampled and %d too short, want 0 and 3", runs.Sampled(), runs.TooShort())
		}
	})

	t.Run("a twin cluster is doubted, though a StatefulSet's pod has the same name", func(t *testing.T) {
		web, db := ref("apps", "Deployment", "twin", "web"), ref("apps", "StatefulSet", "twin", "db")
		live := func(pod string) *source.Result {
			return mustRead(t, options, prometheus.Request{
				Namespaces: []string{"twin"}, From: at(0), To: at(1),
				LivePods: map[types.NamespacedName]workload.Ref{{Namespace: "twin", Name: "db-0"}: db, {Namespace: "twin", Name: pod}: web},
			})
		}
		wantDoubt(t, live("web-b-7"), "1 of the 1 newest pods in Prometheus aren't in the cluster")
		if doubts := live("web-a-1").Doubts; len(doubts) > 0 {
			t.Errorf("the cluster's own data is doubted: %q", doubts)
		}
	})

	t.Run("pods in other namespaces raise no doubt", func(t *testing.T) {
		request := in("short")
		request.LivePods = map[types.NamespacedName]workload.Ref{{Namespace: "twin", Name: "db-0"}: ref("apps", "StatefulSet", "twin", "db")}
		if doubts := mustRead(t, options, request).Doubts; len(doubts) > 0 {
			t.Errorf("got doubts %q", doubts)
		}
	})

	t.Run("clusters don't mix", func(t *testing.T) {
		_, err := read(t, options, in("fleet"))
		wantError(t, err, `"east" and "west": choose one with --prometheus-label k8s_cluster`)

		db, request := ref("apps", "StatefulSet", "fleet", "db"), in("fleet")
		request.LivePods = map[types.NamespacedName]workload.Ref{{Namespace: "fleet", Name: "elsewhere"}: db}
		result := mustRead(t, prometheus.Options{URL: options.URL, ClusterLabel: "k8s_cluster", Cluster: "east"}, request)
		wantWorkloads(t, result, db)
		wantNear(t, "east's CPU", result.Histories[db]["app"].Peaks().CPUPeak.Cores(), 1)
		wantDoubt(t, result, "check that it watches this cluster")
	})
}
