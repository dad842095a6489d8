// Package record is all that snug remembers of a workload, and its stored form.
package record

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	snugv1 "github.com/snug-k8s/snug/api/v1"
	"github.com/snug-k8s/snug/internal/engine/plan"
	"github.com/snug-k8s/snug/internal/engine/sizing"
	"github.com/snug-k8s/snug/internal/model/usage"
	"github.com/snug-k8s/snug/internal/model/workload"
)

// Format is the version that this release writes, and the newest that it reads.
const Format = 1

// maxContainers keeps a record well under the API server's size limit.
const maxContainers = 128

// Record is what is remembered of one workload.
type Record struct {
	Ref workload.Ref
	Decisions
	Histories map[string]*usage.History

	followers map[string]sizing.Follower
}

// Decisions is the part of a Record that is stored as JSON.
type Decisions struct {
	Recommendations map[string]sizing.Recommendation `json:"recommendations,omitempty"`
	Plan            plan.State                       `json:"plan,omitzero"`
	// Advice is on the bounds of the workload's HPA.
	Advice string `json:"advice,omitempty"`
	// GoneSince is when the workload was found deleted.
	GoneSince time.Time `json:"goneSince,omitzero"`
}

// New returns an empty Record.
func New(ref workload.Ref) *Record {
	return &Record{Ref: ref, Histories: map[string]*usage.History{}}
}

// Name is the name of a workload's stored record.
func Name(ref workload.Ref) string {
	return ref.UniqueName(ref.Namespace+"."+ref.Name, 100)
}

// History returns a container's history, adding an empty one if need be.
func (r *Record) History(container string) *usage.History {
	if r.Histories[container] == nil {
		if len(r.Histories) >= maxContainers {
			delete(r.Histories, slices.MinFunc(slices.Collect(maps.Keys(r.Histories)), func(a, b string) int {
				return r.Histories[a].Last().Compare(r.Histories[b].Last())
			}))
		}
		r.Histories[container] = &usage.History{}
	}
	return r.Histories[container]
}

// Prune drops the containers that left the template and have had no sample since a time.
func (r *Record) Prune(before time.Time) {
	template := r.Plan.Template.Containers
	maps.DeleteFunc(r.Histories, func(name string, history *usage.History) bool {
		return len(template) > 0 && history.Last().Before(before) &&
			!slices.ContainsFunc(template, func(c plan.TemplateContainer) bool { return c.Name == name })
	})
}

// Encode returns the Record's stored form.
func (r *Record) Encode(namespace string) (*snugv1.WorkloadRecord, error) {
	state, err := json.Marshal(&r.Decisions)
	if err != nil {
		return nil, err
	}
	stored := &snugv1.WorkloadRecord{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: Name(r.Ref)},
		Format:     Format,
		Workload:   snugv1.WorkloadRef(r.Ref),
		State:      runtime.RawExtension{Raw: state},
		Histories:  map[string][]byte{},
	}
	for name, history := range r.Histories {
		stored.Histories[name] = history.Encode()
	}
	return stored, nil
}

// Decode is the inverse of Encode. Its error tells a person what to do.
func Decode(stored *snugv1.WorkloadRecord) (*Record, error) {
	where := fmt.Sprintf("WorkloadRecord %s/%s", stored.Namespace, stored.Name)
	corrupt := func(cause error) error {
		return fmt.Errorf("%s is corrupt (%w) and is left as it is: restore it, or delete it to learn afresh", where, cause)
	}
	r := New(workload.Ref(stored.Workload))
	switch {
	case stored.Format > Format:
		return nil, fmt.Errorf("%s is in format %d, from a newer snug, and is left as it is: upgrade snug, or delete it to learn afresh", where, stored.Format)
	case stored.Format < 1 || stored.Name != Name(r.Ref):
		return nil, corrupt(fmt.Errorf("format %d, workload %s", stored.Format, r.Ref))
	}
	if err := json.Unmarshal(stored.State.Raw, &r.Decisions); err != nil {
		return nil, corrupt(err)
	}
	for _, name := range slices.Sorted(maps.Keys(stored.Histories)) {
		history, err := usage.Decode(stored.Histories[name])
		if err != nil {
			return nil, corrupt(fmt.Errorf("history of %s: %w", name, err))
		}
		r.Histories[name] = history
	}
	return r, nil
}
