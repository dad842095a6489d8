package report

import (
	"fmt"
	"io"
	"math"
	"time"

	"github.com/snug-k8s/snug/internal/compute"
	"github.com/snug-k8s/snug/internal/sizing"
	"github.com/snug-k8s/snug/internal/usage"
)

// Scan is the result of snug scan.
type Scan struct {
	Containers []Container `json:"containers"`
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
}

// CPU is a recommendation in cores.
type CPU struct {
	RequestCores float64 `json:"requestCores"`
	Reason       string  `json:"reason"`
}

// Memory is a recommendation in bytes.
type Memory struct {
	RequestBytes int64 `json:"requestBytes"`
	// MinLimitBytes is the lowest safe limit, for a container that has one.
	MinLimitBytes int64  `json:"minLimitBytes"`
	Reason        string `json:"reason"`
}

// Add appends a container's recommendation.
func (s *Scan) Add(subject Subject, history *usage.History, r sizing.Recommendation) {
	confidence := "low"
	if r.Confident() {
		confidence = "high"
	}
	s.Containers = append(s.Containers, Container{
		Subject:        subject,
		Confidence:     confidence,
		Doubt:          r.Doubt,
		HistorySeconds: int64(history.Covered().Round(time.Second).Seconds()),
		CPU:            CPU{float64(r.Request[compute.CPU]) / compute.Core, r.Explain(compute.CPU)},
		Memory:         Memory{r.Request[compute.Memory], max(r.MemoryLimit, r.Request[compute.Memory]), r.Explain(compute.Memory)},
	})
}

// WriteTable writes a row per container and resource.
func (s *Scan) WriteTable(to io.Writer) error {
	rows := [][]string{{"NAMESPACE", "WORKLOAD", "CONTAINER", "HISTORY", "CONFIDENCE", "RESOURCE", "REQUEST", "WHY"}}
	for _, c := range s.Containers {
		confidence := c.Confidence
		if c.Doubt != "" {
			confidence += ": " + c.Doubt
		}
		row := func(r compute.Resource, amount int64, reason string) []string {
			return []string{c.Namespace, c.workload(), c.Container, formatAge(c.HistorySeconds), confidence, r.String(), r.Format(amount), reason}
		}
		rows = append(rows,
			row(compute.CPU, int64(math.Round(c.CPU.RequestCores*compute.Core)), c.CPU.Reason),
			row(compute.Memory, c.Memory.RequestBytes, c.Memory.Reason))
	}
	return writeTable(to, rows)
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
