package main

import (
	"math"
	"math/rand/v2"
	"net/http"
	"sync"
	"time"

	"github.com/VictoriaMetrics/easyproto"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	metricsv1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"
	"k8s.io/utils/clock"

	"github.com/snug-k8s/snug/internal/model/compute"
)

// profiles is how many different loads the workloads have.
const profiles = 16

// used is one noisy sample: log-normal around the container's own level, by 20% for CPU and 3% for memory.
func (f *fleet) used(w, container int, noise *rand.Rand) compute.Amounts {
	request := compute.AmountsOf(f.template.Spec.Containers[container].Resources.Requests)
	share := 0.2 + 0.5*float64(w%profiles)/profiles
	return compute.Amounts{
		compute.Scale(request[compute.CPU], share*math.Exp(0.20*noise.NormFloat64())),
		compute.Scale(request[compute.Memory], share*math.Exp(0.03*noise.NormFloat64())),
	}
}

// podMetrics answers as metrics-server does: in protobuf, with each pod's labels, and without pages.
// It writes the fields itself, since the garbage of the generated types would count against the operator on the feed.
func (f *fleet) podMetrics(clock clock.PassiveClock) http.HandlerFunc {
	numbers := map[string][]int{}
	for n := range f.namespaces {
		numbers[namespaceName(n)], numbers[metav1.NamespaceAll] = []int{n}, append(numbers[metav1.NamespaceAll], n)
	}
	var marshalers easyproto.MarshalerPool
	return func(w http.ResponseWriter, request *http.Request) {
		now, list := clock.Now().Unix(), marshalers.Get()
		defer marshalers.Put(list)
		for _, n := range numbers[request.PathValue("namespace")] {
			noise := rand.New(rand.NewPCG(uint64(n), uint64(now)))
			for workload := n; workload < f.workloads; workload += f.namespaces {
				owner := f.meta(workload, "")
				for replica := range replicas {
					f.writeReading(list.MessageMarshaler().AppendMessage(2), &owner, workload*replicas+replica, now, noise)
				}
			}
		}
		envelope := &runtime.Unknown{TypeMeta: runtime.TypeMeta{APIVersion: metricsv1.SchemeGroupVersion.String(), Kind: "PodMetricsList"}, Raw: list.Marshal(nil)}
		w.Header().Set("Content-Type", runtime.ContentTypeProtobuf)
		_ = protobuf.NewSerializer(nil, nil).Encode(envelope, w) // the caller has gone
	}
}

// writeReading numbers its fields as the .proto file of PodMetrics does.
func (f *fleet) writeReading(pod *easyproto.MessageMarshaler, owner *metav1.ObjectMeta, p int, now int64, noise *rand.Rand) {
	metadata := pod.AppendMessage(1)
	metadata.AppendString(1, owner.Name+f.podSuffix(p))
	metadata.AppendString(3, owner.Namespace)
	metadata.AppendMessage(8).AppendInt64(1, now)
	for key, value := range owner.Labels {
		label := metadata.AppendMessage(11)
		label.AppendString(1, key)
		label.AppendString(2, value)
	}
	pod.AppendMessage(2).AppendInt64(1, now)
	pod.AppendMessage(3).AppendInt64(1, int64(15*time.Second))
	for i := range f.template.Spec.Containers {
		container, used := pod.AppendMessage(4), f.used(p/replicas, i, noise)
		container.AppendString(1, f.template.Spec.Containers[i].Name)
		for _, r := range compute.Resources() {
			entry := container.AppendMessage(2)
			entry.AppendString(1, r.String())
			entry.AppendMessage(2).AppendString(1, r.Format(used[r]))
		}
	}
}

// sampleTimes notes the longest wait between two readings of one namespace.
type sampleTimes struct {
	mu      sync.Mutex
	last    map[string]time.Time
	longest time.Duration
}

func (s *sampleTimes) timed(clock clock.PassiveClock, next http.HandlerFunc) http.HandlerFunc {
	s.last = map[string]time.Time{}
	return func(w http.ResponseWriter, request *http.Request) {
		next(w, request)
		s.mu.Lock()
		defer s.mu.Unlock()
		namespace, now := request.PathValue("namespace"), clock.Now()
		if last, read := s.last[namespace]; read {
			s.longest = max(s.longest, now.Sub(last))
		}
		s.last[namespace] = now
	}
}

func (s *sampleTimes) longestWait() time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.longest
}
