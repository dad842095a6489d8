package dashboard

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/snug-k8s/snug/internal/model/compute"
	"github.com/snug-k8s/snug/internal/model/usage"
	"github.com/snug-k8s/snug/internal/report"
	"github.com/snug-k8s/snug/internal/report/scan"
)

// The plot area within a chart's view box.
const (
	plotLeft, plotRight = 58.0, 412.0
	plotTop, plotBottom = 12.0, 152.0
)

// chart is an SVG's worth of paths. A mark's class is also its key in the legend.
type chart struct {
	Title, Top, From, To string
	Marks                []mark

	history *usage.History
	hours   int
	highest float64
}

type mark struct{ Class, Label, Path string }

func chartsOf(c *scan.Container) []chart {
	if c.History.Covered() == 0 {
		return nil
	}
	millicores := func(level usage.Level) float64 { return level.Cores() * compute.Core }
	cpu := newChart("CPU of one pod", c, compute.CPU, func(h usage.Hour) float64 { return millicores(h.CPUPeak) })
	cpu.series("peak", "hourly peak", func(h usage.Hour) float64 { return millicores(h.CPUPeak) })
	cpu.series("busy", "busy times", func(h usage.Hour) float64 { return millicores(h.CPUP90) })
	cpu.series("use", "mean", func(h usage.Hour) float64 { return scan.MeanCores(h) * compute.Core })
	cpu.levels(c, compute.CPU)

	bytes := func(h usage.Hour) float64 { return float64(h.MemoryPeak.Bytes()) }
	memory := newChart("Memory of one pod", c, compute.Memory, bytes)
	memory.series("use", "hourly peak", bytes)
	memory.levels(c, compute.Memory)
	if kill, killed := c.History.Kill(); killed {
		if age := max(c.History.Last().Sub(kill.Time).Hours(), 0); age < float64(memory.hours) {
			memory.Marks = append(memory.Marks, mark{"oom", "last OOM kill", fmt.Sprintf("M%.1f %.0fV%.0f", memory.x(age+0.5), plotTop, plotBottom)})
		}
	}

	pods := func(h usage.Hour) float64 { return h.Replicas.Pods() }
	replicas := frame("Replicas", c.History, pods)
	replicas.highest = math.Round(replicas.highest) + 1
	replicas.Top = fmt.Sprint(replicas.highest)
	replicas.series("use", "hourly mean", pods)
	return []chart{cpu, memory, replicas}
}

func frame(title string, history *usage.History, top func(usage.Hour) float64) chart {
	c := chart{Title: title, history: history}
	for age, hour := range history.Hours() {
		c.hours, c.highest = age+1, max(c.highest, top(hour))
	}
	const layout = "Jan 2 15:04"
	end := history.Last().Truncate(time.Hour).Add(time.Hour)
	c.From, c.To = end.Add(-time.Duration(c.hours)*time.Hour).Format(layout), end.Format(layout)+" UTC"
	return c
}

func newChart(title string, container *scan.Container, r compute.Resource, top func(usage.Hour) float64) chart {
	c := frame(title, container.History, top)
	highest := r.RoundUp(compute.Scale(max(int64(c.highest), container.Now.Request[r], container.Size.Request[r], 1), 1.1))
	c.highest, c.Top = float64(highest), report.FormatAmount(r, highest, "")
	return c
}

func (c *chart) x(age float64) float64 { return plotRight - age/float64(c.hours)*(plotRight-plotLeft) }

func (c *chart) y(value float64) float64 { return plotBottom - value/c.highest*(plotBottom-plotTop) }

// series draws a step for each hour, and leaves gaps open.
func (c *chart) series(class, label string, value func(usage.Hour) float64) {
	var path strings.Builder
	next := -1
	for age, hour := range c.history.Hours() {
		if age == next {
			fmt.Fprintf(&path, "V%.1f", c.y(value(hour)))
		} else {
			fmt.Fprintf(&path, "M%.1f %.1f", c.x(float64(age)), c.y(value(hour)))
		}
		next = age + 1
		fmt.Fprintf(&path, "H%.1f", c.x(float64(next)))
	}
	c.Marks = append(c.Marks, mark{class, label, path.String()})
}

func (c *chart) levels(container *scan.Container, r compute.Resource) {
	for i, amount := range [...]int64{container.Now.Request[r], container.Size.Request[r]} {
		if name := [...]string{"request", "recommended"}[i]; amount != 0 {
			c.Marks = append(c.Marks, mark{name, name + " " + report.FormatAmount(r, amount, ""), fmt.Sprintf("M%.0f %.1fH%.0f", plotLeft, c.y(float64(amount)), plotRight)})
		}
	}
}
