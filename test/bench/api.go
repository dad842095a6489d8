package main

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/apimachinery/pkg/watch"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
	"k8s.io/utils/clock"

	snugv1 "github.com/snug-k8s/snug/api/v1"
	"github.com/snug-k8s/snug/internal/engine/record"
	"github.com/snug-k8s/snug/internal/model/compute"
	"github.com/snug-k8s/snug/internal/model/usage"
	"github.com/snug-k8s/snug/internal/model/workload"
	"github.com/snug-k8s/snug/test/sandbox"
)

// api is as much of an API server as the operator reads, serving a fleet that has 14 days of stored history.
type api struct {
	*http.ServeMux
	*fleet
	clock                  clock.PassiveClock
	podFeed, vpas, records *feed
	started                time.Time
	kubelets               kubelets
	samples                sampleTimes
	groups                 metav1.APIGroupList
	served                 map[schema.GroupVersion]*metav1.APIResourceList
}

func newAPI(f *fleet, o options, clock clock.PassiveClock) *api {
	a := &api{ServeMux: http.NewServeMux(), fleet: f, clock: clock, served: map[schema.GroupVersion]*metav1.APIResourceList{}}
	a.HandleFunc("/version", func(w http.ResponseWriter, _ *http.Request) { answer(w, version.Info{GitVersion: "v1.34.0"}) })
	a.HandleFunc("/api", func(w http.ResponseWriter, _ *http.Request) { answer(w, metav1.APIVersions{Versions: []string{"v1"}}) })
	a.HandleFunc("/apis", func(w http.ResponseWriter, _ *http.Request) { answer(w, a.groups) })
	a.kubelets.started, a.kubelets.sizes = map[int]time.Time{}, map[int][]compute.Size{}
	metrics := a.samples.timed(clock, f.podMetrics(clock))
	a.Handle("/apis/metrics.k8s.io/v1beta1/pods", metrics)
	a.Handle("/apis/metrics.k8s.io/v1beta1/namespaces/{namespace}/pods", metrics)
	a.HandleFunc("PATCH /api/v1/namespaces/{namespace}/pods/{name}/resize", a.resize)

	a.started = clock.Now().Add(-time.Hour)
	core, histories := corev1.SchemeGroupVersion, f.histories(clock.Now())
	a.podFeed = a.serve(core.WithKind("Pod"), f.pods(), func(p int) object { return a.pod(p, a.started) })
	a.podFeed.mediaType, a.podFeed.blank = runtime.ContentTypeProtobuf, func() object { return &corev1.Pod{TypeMeta: typeOf(core.WithKind("Pod"))} }
	a.vpas = a.serve(vpav1.SchemeGroupVersion.WithKind("VerticalPodAutoscaler"), f.workloads, func(w int) object { return f.vpa(w, vpav1.UpdateMode(o.feedMode)) })
	a.serve(autoscalingv2.SchemeGroupVersion.WithKind("HorizontalPodAutoscaler"), min(o.feedHPAs, f.workloads), func(w int) object { return f.hpa(w) })
	a.records = a.serve(snugv1.GroupVersion().WithKind("WorkloadRecord"), f.workloads, func(w int) object { return a.record(w, histories[w%profiles]) })
	a.serve(core.WithKind("Node"), f.pods()/podsPerNode, func(n int) object {
		return &corev1.Node{TypeMeta: typeOf(core.WithKind("Node")), ObjectMeta: metav1.ObjectMeta{Name: nodeName(n)}}
	})
	a.serveMetadata(core.WithKind("Namespace"), f.namespaces+1, func(n int) metav1.ObjectMeta {
		if n == f.namespaces {
			return metav1.ObjectMeta{Name: sandbox.StateNamespace}
		}
		return metav1.ObjectMeta{Name: namespaceName(n)}
	})
	for _, kind := range workload.BuiltInKinds() {
		switch kind.Kind {
		case "Deployment":
			a.serveMetadata(kind, f.workloads, func(w int) metav1.ObjectMeta { return f.meta(w, "") })
		case "ReplicaSet":
			a.serveMetadata(kind, f.workloads, func(w int) metav1.ObjectMeta { return f.replicaSet(w, f.deployment(w)).ObjectMeta })
		default:
			a.serveMetadata(kind, 0, nil)
		}
	}
	for _, kind := range []schema.GroupVersionKind{
		core.WithKind("ConfigMap"), core.WithKind("LimitRange"), core.WithKind("ResourceQuota"), snugv1.GroupVersion().WithKind("Autoscaler"),
		{Group: "coordination.k8s.io", Version: "v1", Kind: "Lease"},
	} {
		a.serve(kind, 0, nil)
	}
	a.HandleFunc("GET /api/v1/namespaces/{namespace}/configmaps/{name}", http.NotFound)
	a.HandleFunc("/api/v1/namespaces/{namespace}/events", func(w http.ResponseWriter, _ *http.Request) {
		answer(w, corev1.Event{TypeMeta: typeOf(core.WithKind("Event"))})
	})
	return a
}

// ServeHTTP dates its answers by the simulated clock, since the operator checks its own against them.
func (a *api) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	w.Header().Set("Date", a.clock.Now().UTC().Format(http.TimeFormat))
	a.ServeMux.ServeHTTP(w, request)
}

func typeOf(kind schema.GroupVersionKind) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: kind.GroupVersion().String(), Kind: kind.Kind}
}

func (a *api) serve(kind schema.GroupVersionKind, count int, nth func(int) object) *feed {
	f := newFeed(runtime.ContentTypeJSON, func() object {
		blank := &unstructured.Unstructured{}
		blank.SetGroupVersionKind(kind)
		return blank
	}, count, nth)

	resource, _ := meta.UnsafeGuessKindToResource(kind)
	root := a.announce(kind.GroupVersion(), metav1.APIResource{Name: resource.Resource, Kind: kind.Kind, Namespaced: true})
	inNamespace := root + "/namespaces/{namespace}/" + resource.Resource
	for _, pattern := range []string{root + "/" + resource.Resource, inNamespace, "PUT " + inNamespace + "/"} {
		a.Handle(pattern, f)
	}
	return f
}

func (a *api) serveMetadata(kind schema.GroupVersionKind, count int, nth func(int) metav1.ObjectMeta) {
	partial := typeOf(metav1.SchemeGroupVersion.WithKind("PartialObjectMetadata"))
	f := a.serve(kind, count, func(i int) object { return &metav1.PartialObjectMetadata{TypeMeta: partial, ObjectMeta: nth(i)} })
	f.blank = func() object { return &metav1.PartialObjectMetadata{TypeMeta: partial} }
}

// announce adds a resource to discovery, and returns the path of its group.
func (a *api) announce(group schema.GroupVersion, resource metav1.APIResource) (root string) {
	root = "/apis/" + group.String()
	if group.Group == "" {
		root = "/api/" + group.Version
	}
	if a.served[group] == nil {
		a.served[group] = &metav1.APIResourceList{GroupVersion: group.String()}
		a.HandleFunc(root, func(w http.ResponseWriter, _ *http.Request) { answer(w, a.served[group]) })
		a.groups.Groups = append(a.groups.Groups, metav1.APIGroup{
			Name: group.Group, Versions: []metav1.GroupVersionForDiscovery{{GroupVersion: group.String(), Version: group.Version}},
		})
	}
	a.served[group].APIResources = append(a.served[group].APIResources, resource)
	return root
}

// managedFieldsSize is about what a real server adds to the pod.
const managedFieldsSize = 5000

func (a *api) pod(p int, started time.Time) *corev1.Pod {
	pod := a.fleet.pod(p, ownedBy("ReplicaSet", a.meta(p/replicas, a.replicaSetSuffix())), started)
	pod.TypeMeta = typeOf(corev1.SchemeGroupVersion.WithKind("Pod"))
	pod.ManagedFields = []metav1.ManagedFieldsEntry{{FieldsV1: metav1.NewFieldsV1(fmt.Sprintf(`{"f:%s":{}}`, strings.Repeat("x", managedFieldsSize)))}}
	return pod
}

func (a *api) record(w int, histories map[string]*usage.History) object {
	owner := a.meta(w, "")
	r := record.Record{Key: workload.RefTo(owner.Namespace, "apps/v1", "Deployment", owner.Name).Whole(), Histories: histories}
	stored, _ := r.Encode(sandbox.StateNamespace) // plain data always encodes
	stored.TypeMeta, stored.ResourceVersion = typeOf(snugv1.GroupVersion().WithKind("WorkloadRecord")), "1"
	return stored
}

// histories gives each profile's containers a sample from every pod each five minutes, for as long as hours are kept.
func (f *fleet) histories(until time.Time) (all [profiles]map[string]*usage.History) {
	const step = 5 * time.Minute
	noise := rand.New(rand.NewPCG(2, 2))
	for profile := range all {
		all[profile] = map[string]*usage.History{}
		for i, c := range f.template.Spec.Containers {
			history := &usage.History{}
			for at := until.Add(-usage.HoursKept * time.Hour); at.Before(until); at = at.Add(step) {
				round := usage.Round{Time: at, Span: step}
				for replica := range replicas {
					used := f.used(profile, i, noise)
					round.Samples = append(round.Samples, usage.Sample{Pod: fmt.Sprint(replica), Cores: float64(used[compute.CPU]) / compute.Core, Bytes: used[compute.Memory]})
				}
				history.Add(round)
			}
			all[profile][c.Name] = history
		}
	}
	return all
}

// churn replaces a minute's share of the pods.
func (a *api) churn() {
	for range a.churnPerMinute() {
		p, was := a.replace()
		gone, successor := a.pod(p, a.clock.Now()), a.pod(p, a.clock.Now())
		a.kubelets.start(p, successor.CreationTimestamp.Time)
		gone.Name, gone.UID = was.Name, was.UID
		a.podFeed.changes <- watch.Event{Type: watch.Deleted, Object: gone}
		a.podFeed.changes <- watch.Event{Type: watch.Added, Object: successor}
	}
}
