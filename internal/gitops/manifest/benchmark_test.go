package manifest

import (
	"fmt"
	"strings"
	"testing"
)

// BenchmarkEdit should take the same time per workload at each size. For each, one more is not in the file.
func BenchmarkEdit(b *testing.B) {
	for _, workloads := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(workloads), func(b *testing.B) {
			var documents []string
			var changes []Change
			for i := range workloads {
				name := fmt.Sprint("web-", i)
				documents = append(documents, strings.Replace(podHead, "web", name, 1)+"  - name: app\n")
				changes = append(changes, Change{Target: target("", name, "app"), Size: size(250, 64, 0, 0)}, Change{Target: target("", "gone-"+name, "app"), Size: size(250, 64, 0, 0)})
			}
			set := readText(b, strings.Join(documents, "---\n"))
			for b.Loop() {
				if edits := set.Edit(changes); len(edits.Files()) != 1 || len(edits.Notes()) != workloads {
					b.Fatalf("got %d files and %d notes", len(edits.Files()), len(edits.Notes()))
				}
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*workloads), "µs/workload")
		})
	}
}
