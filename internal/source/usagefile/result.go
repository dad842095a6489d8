package usagefile

import (
	"github.com/snug-k8s/snug/internal/model/workload"
	"github.com/snug-k8s/snug/internal/source"
)

// Ref is the workload as far as a file names it.
func (k Key) Ref() workload.Ref { return workload.LenientRefTo(k.Namespace, "", k.Kind, k.Workload) }

// Result runs each series through a history. Where the file gives no kind, kindOf may know it: a job's history counts in runs.
func Result(all []*Series, kindOf func(workload.Ref) string) *source.Result {
	result := source.NewResult()
	for _, series := range all {
		ref, typed := series.Ref(), *series
		if typed.Kind == "" && kindOf != nil {
			typed.Kind = kindOf(ref)
		}
		*result.History(ref, series.Container), result.Periodic[ref] = *typed.History(), typed.Periodic()
	}
	return result
}
