package kube

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/pager"

	snugv1 "github.com/snug-k8s/snug/api/v1"
	"github.com/snug-k8s/snug/internal/engine/record"
	"github.com/snug-k8s/snug/internal/model/workload"
)

// RecordsResource is the resource of WorkloadRecords.
func RecordsResource() schema.GroupVersionResource {
	return snugv1.GroupVersion().WithResource("workloadrecords")
}

// Stored is a record as it was read.
type Stored struct {
	metav1.ObjectMeta
	// Record is nil where Err says why it can't be used.
	Record *record.Record
	Err    error
}

func decodeStored(object *unstructured.Unstructured) *Stored {
	stored := &Stored{ObjectMeta: identity(object)}
	var typed snugv1.WorkloadRecord
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &typed); err != nil {
		stored.Err = fmt.Errorf("WorkloadRecord %s/%s can't be read and is left as it is: %w", stored.Namespace, stored.Name, err)
		return stored
	}
	stored.Record, stored.Err = record.Decode(&typed)
	return stored
}

// forAdmission keeps only what the webhook needs, since every replica holds every record. Most give it nothing, and share one.
func forAdmission() func(*unstructured.Unstructured) metav1.Object {
	nothing := &record.Record{}
	return func(object *unstructured.Unstructured) metav1.Object {
		stored := decodeStored(object)
		switch r := stored.Record; {
		case r == nil:
		case r.Plan.AdmitsLike(&nothing.Plan):
			stored.Record = nothing
		default:
			stored.Record = &record.Record{Key: r.Key, Decisions: record.Decisions{Plan: r.Plan.ForAdmission()}}
		}
		return stored
	}
}

// wakeOnLoss has a deleted record written again without waiting for a cycle.
func (v *View) wakeOnLoss() cache.ResourceEventHandler {
	return handle(func(before, after *Stored) {
		if after == nil && before.Record != nil && before.Record.Plan.Applied != nil {
			v.changed(before.Record.Key.Namespace)
		}
	})
}

// Stored returns what admission needs of a workload's record.
func (v *View) Stored(key workload.Key) (*Stored, bool) {
	return get[*Stored](v.records, v.options.StateNamespace+"/"+record.Name(key))
}

// ReadRecords reads every record whole from the API server, by name.
func (v *View) ReadRecords(ctx context.Context) (map[string]*Stored, error) {
	return v.readRecords(ctx, metav1.ListOptions{})
}

func (v *View) readRecords(ctx context.Context, options metav1.ListOptions) (map[string]*Stored, error) {
	all := map[string]*Stored{}
	pages := pager.New(pager.ListPageFunc(v.custom(RecordsResource(), v.options.StateNamespace, nil).list))
	pages.PageSize, pages.PageBufferSize = 200, 1
	err := pages.EachListItem(ctx, options, func(item runtime.Object) error {
		if object, ok := item.(*unstructured.Unstructured); ok {
			all[object.GetName()] = decodeStored(object)
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("reading the stored history: %w", err)
	}
	return all, nil
}
