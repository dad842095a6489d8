package scan

import (
	"maps"
	"slices"
	"time"

	"github.com/snug-k8s/snug/internal/engine/record"
	"github.com/snug-k8s/snug/internal/model/usage"
	"github.com/snug-k8s/snug/internal/model/workload"
	"github.com/snug-k8s/snug/internal/source/prometheus"
	"github.com/snug-k8s/snug/internal/source/usagefile"
)

// File recommends from a usage file, with no cluster. A person picks a file for the time that it covers,
// so only a container whose samples end long before the file does counts as stale.
func (o *Options) File(all []*usagefile.Series, name string) *Result {
	read := &prometheus.Result{Histories: map[workload.Ref]map[string]*usage.History{}, Periodic: map[workload.Ref]bool{}}
	var end time.Time
	for _, series := range all {
		ref := workload.LenientRefTo(series.Namespace, "", series.Kind, series.Workload)
		if read.Histories[ref] == nil {
			read.Histories[ref] = map[string]*usage.History{}
		}
		// A job's history counts in runs, and only its manifest may tell that it is one.
		typed := *series
		if ref.Kind == "" && o.Manifests != nil {
			typed.Kind = o.Manifests.OwnersOf([]workload.Ref{ref})[0].Kind
		}
		read.Histories[ref][series.Container], read.Periodic[ref] = typed.History(), typed.Periodic()
		if series.Last().After(end) {
			end = series.Last()
		}
	}
	return o.alone(read, name, end)
}

// Alone recommends from what a Prometheus of this name holds, with no cluster.
func (o *Options) Alone(read *prometheus.Result, name string) *Result {
	return o.alone(read, name, o.Now)
}

func (o *Options) alone(read *prometheus.Result, name string, asOf time.Time) *Result {
	result, files := &Result{Source: name, Notes: read.Notes, Doubts: read.Doubts}, filesOf(o.Manifests)
	for _, ref := range slices.SortedFunc(maps.Keys(read.Histories), workload.Ref.Compare) {
		if o.covers(ref) {
			w := &Workload{Ref: ref, Periodic: read.Periodic[ref]}
			seen := evidence{Record: &record.Record{Ref: ref, Histories: read.Histories[ref]}, source: name, asOf: asOf, doubts: read.Doubts}
			o.size(w, &situation{evidence: seen}, files)
			result.Workloads = append(result.Workloads, w)
		}
	}
	return result
}
