// Package source holds what every source of usage gives. Each source is a folder under it.
package source

import (
	"github.com/snug-k8s/snug/internal/model/usage"
	"github.com/snug-k8s/snug/internal/model/workload"
)

// Usage is what a source knows of one workload, by container. A source fills in the form that it has.
type Usage struct {
	// Rounds are one look at the running pods.
	Rounds map[string]*usage.Round
	// Histories come from a source that keeps time series.
	Histories map[string]*usage.History
	// Summaries come from one that keeps only distributions, and fill the hours that have nothing better.
	Summaries map[string]usage.Summary
}

// AddTo adds the usage to each container's history. It reports whether that told anything new of the past.
func (u Usage) AddTo(historyOf func(container string) *usage.History) (backfilled bool) {
	for container, round := range u.Rounds {
		historyOf(container).Add(*round)
	}
	for container, other := range u.Histories {
		history := historyOf(container)
		before := *history
		history.Merge(other)
		backfilled = backfilled || *history != before
	}
	for container, summary := range u.Summaries {
		history := historyOf(container)
		before := history.Covered()
		history.Backfill(summary)
		backfilled = backfilled || history.Covered() > before
	}
	return backfilled
}

// Result is the past usage of all the workloads that a source knows.
type Result struct {
	// Histories are by workload and container. A source may not know a workload's group, or even its kind.
	Histories map[workload.Ref]map[string]*usage.History
	Periodic  map[workload.Ref]bool
	// Notes say what was left out, and why.
	Notes []string
	// Doubts say why the usage may be too low or another cluster's. Nothing may shrink on a Result that has any.
	Doubts []string
}

// NewResult returns an empty Result.
func NewResult() *Result {
	return &Result{Histories: map[workload.Ref]map[string]*usage.History{}, Periodic: map[workload.Ref]bool{}}
}

// History returns a container's history, adding an empty one if need be.
func (r *Result) History(ref workload.Ref, container string) *usage.History {
	if r.Histories[ref] == nil {
		r.Histories[ref] = map[string]*usage.History{}
	}
	if r.Histories[ref][container] == nil {
		r.Histories[ref][container] = &usage.History{}
	}
	return r.Histories[ref][container]
}

// Of returns a workload's usage.
func (r *Result) Of(ref workload.Ref) Usage {
	if histories := r.Histories[ref]; len(histories) > 0 {
		return Usage{Histories: histories}
	}
	// kube-state-metrics names no group, so a workload without live pods may lack it.
	ref.Group = ""
	return Usage{Histories: r.Histories[ref]}
}
