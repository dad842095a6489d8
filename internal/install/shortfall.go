package install

import (
	"github.com/snug-k8s/snug/internal/engine/record"
	"github.com/snug-k8s/snug/internal/model/compute"
	"github.com/snug-k8s/snug/internal/model/usage"
	"github.com/snug-k8s/snug/internal/model/workload"
)

// Shortfall is a container whose template has less memory than it was seen to use. Without snug, a new pod gets that size.
type Shortfall struct {
	Workload  workload.Ref
	Container string
	// Request and Limit are the template's, and zero where it has none.
	Request, Limit, Peak int64
	// Fatal is true where the limit falls short, and not just the request.
	Fatal bool
}

// Shortfalls compares a workload's template with its history.
func Shortfalls(r *record.Record) (found []Shortfall) {
	for _, c := range r.Plan.Template.Containers {
		history := r.Histories[c.Name]
		if history == nil {
			continue
		}
		s := Shortfall{
			Workload: r.Key.Ref, Container: c.Name, Peak: history.Peaks().MemoryPeak.Bytes(),
			Request: c.Size.Request[compute.Memory], Limit: c.Size.Limit[compute.Memory],
		}
		// A container that was killed, other than by the node, wanted more than the limit that it had then.
		for _, kill := range history.Verdicts() {
			if kill.Cause != usage.ByNode {
				s.Peak = max(s.Peak, kill.Limit+1)
			}
		}
		s.Fatal = s.Limit != 0 && s.Limit < s.Peak
		if s.Fatal || s.Request != 0 && s.Request < s.Peak {
			found = append(found, s)
		}
	}
	return found
}
