package metricsapi

import (
	"errors"
	"fmt"
	"hash/maphash"
	"maps"
	"math/rand"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/apitesting/fuzzer"
	"k8s.io/apimachinery/pkg/api/resource"
	metafuzzer "k8s.io/apimachinery/pkg/apis/meta/fuzzer"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	metricsv1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"
	"k8s.io/metrics/pkg/client/clientset/versioned/scheme"

	"github.com/snug-k8s/snug/internal/model/compute"
)

// listOf has pods as metrics-server reports them, with one name in two namespaces and each number its own.
func listOf(pods int) *metricsv1.PodMetricsList {
	list := &metricsv1.PodMetricsList{TypeMeta: metav1.TypeMeta{APIVersion: metricsv1.SchemeGroupVersion.String(), Kind: "PodMetricsList"}}
	for p := range pods {
		pod := metricsv1.PodMetrics{
			ObjectMeta: metav1.ObjectMeta{Namespace: fmt.Sprint("team-", p%2), Name: fmt.Sprint("a-deployment-with-a-long-name-6d5f8c7b9d-", p/2), Labels: map[string]string{"app": "web"}},
			Timestamp:  metav1.Unix(1e9+int64(p), 0), Window: metav1.Duration{Duration: time.Duration(15+p) * time.Second},
		}
		for c, name := range []string{"app", "proxy"} {
			pod.Containers = append(pod.Containers, metricsv1.ContainerMetrics{Name: name, Usage: corev1.ResourceList{
				corev1.ResourceCPU:     resource.MustParse(fmt.Sprintf("%dn", 123456789+2*p+c)),
				corev1.ResourceMemory:  resource.MustParse(fmt.Sprintf("%dKi", 204801+2*p+c)),
				corev1.ResourceStorage: resource.MustParse("1Gi"),
			}})
		}
		list.Items = append(list.Items, pod)
	}
	return list
}

func readFrom(t *testing.T, mediaType string, body []byte) (*Readings, error) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", mediaType)
		_, _ = w.Write(body)
	}))
	defer server.Close()
	source, err := New(&rest.Config{Host: server.URL})
	if err != nil {
		t.Fatal(err)
	}
	return source.Read(t.Context(), Extent{})
}

func TestAnAnswerReadsTheSameInEitherEncoding(t *testing.T) {
	list := listOf(6)
	for _, mediaType := range []string{runtime.ContentTypeProtobuf, runtime.ContentTypeJSON} {
		codec, _ := runtime.SerializerInfoForMediaType(scheme.Codecs.SupportedMediaTypes(), mediaType)
		readings, err := readFrom(t, mediaType, []byte(runtime.EncodeOrDie(codec.Serializer, list)))
		if err != nil || len(readings.byName) != 12 {
			t.Fatalf("%s: %+v, %v", mediaType, readings, err)
		}
		for _, pod := range list.Items {
			for _, c := range pod.Containers {
				got := readings.byName[maphash.Comparable(readings.seed, containerName{pod.Namespace, pod.Name, c.Name})]
				if want := (reading{pod.Timestamp.Unix(), pod.Window.Duration, c.Usage.Cpu().AsApproximateFloat64(), compute.Memory.Amount(*c.Usage.Memory())}); got != want {
					t.Errorf("%s: %s/%s %s = %+v, want %+v", mediaType, pod.Namespace, pod.Name, c.Name, got, want)
				}
			}
		}
	}
}

func TestABrokenAnswerIsAnError(t *testing.T) {
	codec, _ := runtime.SerializerInfoForMediaType(scheme.Codecs.SupportedMediaTypes(), runtime.ContentTypeProtobuf)
	whole := runtime.EncodeOrDie(codec.Serializer, listOf(2))
	for name, tc := range map[string]struct{ mediaType, body string }{
		"cut short":      {runtime.ContentTypeProtobuf, whole[:len(whole)/2]},
		"not a quantity": {runtime.ContentTypeProtobuf, strings.Replace(whole, "204801Ki", "two megs", 1)},
		"a wrong length": {runtime.ContentTypeProtobuf, strings.Replace(whole, "\x05proxy", "\x7fproxy", 1)},
		"other JSON":     {runtime.ContentTypeJSON, `{"items": 3}`},
		"a refusal":      {runtime.ContentTypeJSON, `{"apiVersion": "v1", "kind": "Status", "status": "Failure"}`},
		"a page":         {"text/html", "<h1>Sign in</h1>"},
	} {
		if readings, err := readFrom(t, tc.mediaType, []byte(tc.body)); err == nil {
			t.Errorf("%s: read as %+v", name, readings)
		}
	}
}

// addGenerated is addList by way of the generated decoder.
func addGenerated(r *Readings, encoded []byte) error {
	var list metricsv1.PodMetricsList
	err := list.Unmarshal(encoded)
	for _, pod := range list.Items {
		for _, c := range pod.Containers {
			r.add(containerName{pod.Namespace, pod.Name, c.Name},
				reading{pod.Timestamp.Unix(), pod.Window.Duration, c.Usage.Cpu().AsApproximateFloat64(), compute.Memory.Amount(*c.Usage.Memory())})
		}
	}
	return err
}

// Every field is filled at random, so one that is read by the wrong number shows.
func TestAnyListReadsAsTheGeneratedDecoderReadsIt(t *testing.T) {
	filler := fuzzer.FuzzerFor(metafuzzer.Funcs, rand.NewSource(1), scheme.Codecs).NilChance(0).NumElements(1, 3)
	for range 100 {
		var list metricsv1.PodMetricsList
		filler.Fill(&list)
		for _, pod := range list.Items {
			for _, c := range pod.Containers {
				var cpu, memory resource.Quantity
				filler.Fill(&cpu)
				filler.Fill(&memory)
				c.Usage[corev1.ResourceCPU], c.Usage[corev1.ResourceMemory] = cpu, memory
			}
		}
		got, want := newReadings(Extent{}), newReadings(Extent{})
		want.seed = got.seed
		encoded, err := list.Marshal()
		if err := errors.Join(err, got.addList(encoded), addGenerated(want, encoded)); err != nil {
			t.Fatal(err)
		}
		if len(want.byName) == 0 || !maps.Equal(got.byName, want.byName) {
			t.Fatalf("got %v, want %v", got.byName, want.byName)
		}
	}
}

// BenchmarkDecode reads 10,000 pods of two containers, in the pieces that a large cluster is read in.
func BenchmarkDecode(b *testing.B) {
	const pieces, pods = 10, 1000
	list, err := listOf(pods).Marshal()
	if err != nil {
		b.Fatal(err)
	}
	for name, add := range map[string]func(*Readings, []byte) error{"in-place": (*Readings).addList, "generated": addGenerated} {
		b.Run(name, func(b *testing.B) {
			readings := newReadings(Extent{Pods: 2 * pods})
			b.ReportAllocs()
			for b.Loop() {
				for range pieces {
					if err := add(readings, list); err != nil {
						b.Fatal(err)
					}
				}
			}
		})
	}
}
