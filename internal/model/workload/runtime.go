package workload

import (
	"path"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/snug-k8s/snug/internal/model/compute"
)

// Runtime is what a container's flags and environment tell of its memory needs. A heap fills
// towards its setting whatever the usage so far.
type Runtime struct {
	// Needs is the configured heap plus overhead, in bytes, or zero.
	Needs int64
	// ReadsLimitOnce is true if the program sizes itself from the memory limit at its start.
	ReadsLimitOnce bool
}

// What a runtime takes beside its heap.
const (
	jvmOverhead      = 0.25
	leastJVMOverhead = 128 * compute.MiB
	goOverhead       = 0.10
)

func runtimeOf(spec *corev1.Container) Runtime {
	var runtime Runtime
	texts := slices.Concat(spec.Command, spec.Args)
	for _, env := range spec.Env {
		texts = append(texts, env.Value)
		switch {
		case env.Name == "GOMEMLIMIT":
			runtime.Needs = compute.Scale(parseHeap(env.Value), 1+goOverhead)
			runtime.ReadsLimitOnce = runtime.ReadsLimitOnce || env.ValueFrom != nil
		case strings.Contains(env.Name, "JAVA_") || strings.Contains(env.Name, "JVM_"):
			runtime.ReadsLimitOnce = true
		}
	}
	var heap int64
	for _, text := range texts {
		for word := range strings.FieldsSeq(text) {
			word = strings.Trim(word, `"'`)
			if path.Base(word) == "java" || strings.HasPrefix(word, "-XX:") {
				runtime.ReadsLimitOnce = true
			}
			for _, flag := range [...]string{"-Xmx", "-Xms", "-XX:MaxHeapSize="} {
				if _, size, found := strings.Cut(word, flag); found {
					heap = max(heap, parseHeap(size))
				}
			}
		}
	}
	if heap > 0 {
		return Runtime{Needs: heap + max(compute.Scale(heap, jvmOverhead), leastJVMOverhead), ReadsLimitOnce: true}
	}
	return runtime
}

// parseHeap reads a size as the JVM (512m) or Go (512MiB) spells it. Anything else is zero.
func parseHeap(text string) int64 {
	text = strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(text), "b"), "i")
	digits := strings.TrimRight(text, "kmgt")
	number, err := strconv.ParseUint(digits, 10, 63)
	if err != nil || len(text) > len(digits)+1 {
		return 0
	}
	power := 0
	if unit := text[len(digits):]; unit != "" {
		power = strings.Index("kmgt", unit) + 1
	}
	return compute.Scale(int64(number), float64(int64(1)<<(10*power)))
}
