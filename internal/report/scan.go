package report

import (
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"github.com/snug-k8s/snug/internal/compute"
	"github.com/snug-k8s/snug/internal/plan"
	"github.com/snug-k8s/snug/internal/usage"
)

// Scan is the result of snug scan.
type Scan struct {
	Containers []Container `json:"containers"`
	Skipped    []Skipped   `json:"skipped,omitempty"`
}

// Skipped is a workload or pod that has no recommendation.
type Skipped struct {
	Namespace string `json:"namespace"`
	Kind      string `json:"kind"`
	Name      string `json:"name"`
	Reason    string `json:"reason"`
}

// Container is the recommendation for one container.
type Container struct {
	Subject
	// Confidence is high or low. Doubt says why it is low.
	Confidence     string `json:"confidence"`
	Doubt          string `json:"doubt,omitempty"`
	HistorySeconds int64  `json:"historySeconds"`
	CPU            CPU    `json:"cpu"`
	Memory         Memory `json:"memory"`
	// Advice says where the bounds of the workload's HPA are the waste or the risk.
	Advice string `json:"advice,omitempty"`
	// VPA is the VerticalPodAutoscaler that covers the container, if one does.
	VPA *VPA `json:"vpa,omitempty"`
}

// CPU is a recommendation in cores. An amount that is unknown is left out.
type CPU struct {
	RequestCores        float64 `json:"requestCores,omitempty"`
	CurrentRequestCores float64 `json:"currentRequestCores,omitempty"`
	Reason              string  `json:"reason"`
}

// Memory is a recommendation in bytes. An amount that is unknown is left out.
type Memory struct {
	RequestBytes        int64 `json:"requestBytes,omitempty"`
	CurrentRequestBytes int64 `json:"currentRequestBytes,omitempty"`
	// MinLimitBytes is the lowest safe limit, for a container that has one.
	MinLimitBytes int64  `json:"minLimitBytes,omitempty"`
	Reason        string `json:"reason"`
}

// VPA is what a VerticalPodAutoscaler's status says of a container.
type VPA struct {
	Name        string  `json:"name"`
	TargetCores float64 `json:"targetCores,omitempty"`
	TargetBytes int64   `json:"targetBytes,omitempty"`
	// UpstreamIgnores says why upstream leaves alone a container that snug would change.
	UpstreamIgnores string `json:"upstreamIgnores,omitempty"`
}

// Cores converts millicores.
func Cores(millicores int64) float64 { return float64(millicores) / compute.Core }

func millicores(cores float64) int64 { return int64(math.Round(cores * compute.Core)) }

// NewContainer describes a goal. The history may be nil.
func NewContainer(subject Subject, history *usage.History, goal *plan.Goal) Container {
	request, r := goal.Size.Request, goal.Recommendation
	c := Container{
		Subject:    subject,
		Confidence: "low",
		Doubt:      r.Doubt,
		CPU:        CPU{Cores(request[compute.CPU]), Cores(goal.Current[compute.CPU]), goal.Explain(compute.CPU)},
		Memory:     Memory{request[compute.Memory], goal.Current[compute.Memory], max(r.MemoryLimit, request[compute.Memory]), goal.Explain(compute.Memory)},
	}
	if r.Confident() {
		c.Confidence = "high"
	}
	if history != nil {
		c.HistorySeconds = int64(history.Covered().Round(time.Second).Seconds())
	}
	return c
}

// WriteTable writes a row per container and resource, then any notes.
func (s *Scan) WriteTable(to io.Writer) error {
	const currentColumn, vpaColumn = 6, 7
	rows := [][]string{{"NAMESPACE", "WORKLOAD", "CONTAINER", "HISTORY", "CONFIDENCE", "RESOURCE", "NOW", "VPA", "REQUEST", "WHY"}}
	ignored := [][]string{{"\nUpstream's VPA ignores these, and snug would change them:"}}
	advice := [][]string{{"\nHPA bounds:"}}
	for _, c := range s.Containers {
		confidence, vpa := c.Confidence, VPA{}
		if c.Doubt != "" {
			confidence += ": " + c.Doubt
		}
		if c.VPA != nil {
			vpa = *c.VPA
		}
		row := func(r compute.Resource, current, upstream, request int64, reason string) []string {
			return []string{
				c.Namespace, c.workload(), c.Container, formatAge(c.HistorySeconds), confidence,
				r.String(), formatAmount(r, current), formatAmount(r, upstream), formatAmount(r, request), reason,
			}
		}
		rows = append(rows,
			row(compute.CPU, millicores(c.CPU.CurrentRequestCores), millicores(vpa.TargetCores), millicores(c.CPU.RequestCores), c.CPU.Reason),
			row(compute.Memory, c.Memory.CurrentRequestBytes, vpa.TargetBytes, c.Memory.RequestBytes, c.Memory.Reason))
		if line := []string{c.Namespace, c.workload(), c.Advice}; c.Advice != "" && !slices.Equal(line, advice[len(advice)-1]) {
			advice = append(advice, line)
		}
		if vpa.UpstreamIgnores != "" {
			ignored = append(ignored, []string{c.Namespace, c.workload(), c.Container, vpa.UpstreamIgnores})
		}
	}
	rows = dropIfBlank(dropIfBlank(rows, vpaColumn), currentColumn)

	skipped := [][]string{{"\nSkipped:"}}
	for _, skip := range s.Skipped {
		skipped = append(skipped, []string{skip.Namespace, skip.Kind + "/" + skip.Name, skip.Reason})
	}
	for _, section := range [][][]string{advice, ignored, skipped} {
		if len(section) > 1 {
			rows = append(rows, section...)
		}
	}
	return writeTable(to, rows)
}

const blank = "-"

func dropIfBlank(rows [][]string, column int) [][]string {
	if slices.ContainsFunc(rows[1:], func(row []string) bool { return row[column] != blank }) {
		return rows
	}
	for i := range rows {
		rows[i] = slices.Delete(rows[i], column, column+1)
	}
	return rows
}

// formatAmount shows memory in whole MiB, which a VPA's target seldom is.
func formatAmount(r compute.Resource, amount int64) string {
	switch {
	case amount == 0:
		return blank
	case r == compute.Memory:
		return r.Format((amount + compute.MiB - 1) / compute.MiB * compute.MiB)
	default:
		return r.Format(amount)
	}
}

func formatAge(seconds int64) string {
	switch age := time.Duration(seconds) * time.Second; {
	case age >= 48*time.Hour:
		return fmt.Sprintf("%.0fd", age.Hours()/24)
	case age >= 2*time.Hour:
		return fmt.Sprintf("%dh", age/time.Hour)
	default:
		return fmt.Sprintf("%dm", age/time.Minute)
	}
}
