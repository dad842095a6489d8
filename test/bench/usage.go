package main

import (
	"math"
	"math/rand/v2"
	"net/http"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	metricsv1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"
	"k8s.io/utils/clock"

	"github.com/snug-k8s/snug/internal/compute"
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
func (f *fleet) podMetrics(clock clock.PassiveClock) http.HandlerFunc {
	numbers := map[string][]int{}
	for n := range f.namespaces {
		numbers[namespaceName(n)], numbers[metav1.NamespaceAll] = []int{n}, append(numbers[metav1.NamespaceAll], n)
	}
	return func(w http.ResponseWriter, request *http.Request) {
		now, namespaces := metav1.NewTime(clock.Now()), numbers[request.PathValue("namespace")]
		list := &metricsv1.PodMetricsList{TypeMeta: metav1.TypeMeta{APIVersion: metricsv1.SchemeGroupVersion.String(), Kind: "PodMetricsList"}}
		list.Items = make([]metricsv1.PodMetrics, 0, len(namespaces)*f.pods()/f.namespaces)
		for _, n := range namespaces {
			noise := rand.New(rand.NewPCG(uint64(n), uint64(now.Unix())))
			for workload := n; workload < f.workloads; workload += f.namespaces {
				owner := f.meta(workload, "")
				for replica := range replicas {
					list.Items = append(list.Items, f.reading(owner, workload*replicas+replica, now, noise))
				}
			}
		}
		w.Header().Set("Content-Type", runtime.ContentTypeProtobuf)
		_ = protobuf.NewSerializer(nil, nil).Encode(list, w) // the caller has gone
	}
}

func (f *fleet) reading(owner metav1.ObjectMeta, p int, now metav1.Time, noise *rand.Rand) metricsv1.PodMetrics {
	reading := metricsv1.PodMetrics{
		ObjectMeta: metav1.ObjectMeta{Namespace: owner.Namespace, Name: owner.Name + f.podSuffix(p), Labels: owner.Labels, CreationTimestamp: now},
		Timestamp:  now, Window: metav1.Duration{Duration: 15 * time.Second},
	}
	for i, c := range f.template.Spec.Containers {
		reading.Containers = append(reading.Containers, metricsv1.ContainerMetrics{Name: c.Name, Usage: f.used(p/replicas, i, noise).List()})
	}
	return reading
}
