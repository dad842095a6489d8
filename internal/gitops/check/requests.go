package check

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/snug-k8s/snug/internal/model/compute"
	"github.com/snug-k8s/snug/internal/model/horizontal"
	"github.com/snug-k8s/snug/internal/model/untyped"
)

// tinyCPU is the request, in millicores, under which one millicore of use is more than an HPA's tolerance of 10%.
const tinyCPU = 10

// requests goes by live pods where there are any, since only they show what is injected or set at admission.
func (c *checker) requests(a *autoscaler) {
	for _, metric := range a.utilization().Metrics {
		holders := c.podsNow(a)
		if template := c.templateOf(a); len(holders) == 0 && template != nil {
			holders = []*item{template}
		}
		for _, holder := range holders {
			if f, found := c.requestFault(metric, holder); found {
				c.report(a.item, a.metricsField, f)
				break
			}
		}
	}
}

func (c *checker) requestFault(metric horizontal.Utilization, holder *item) (Finding, bool) {
	r, isPod := metric.Resource, holder.is("", "Pod")
	containers := slices.DeleteFunc(holder.pods.running(), func(container fields) bool {
		return metric.Container != "" && untyped.Text(container, "name") != metric.Container
	})
	if podLevel := requestOf(holder.pods.spec, r); metric.Container == "" && podLevel != nil {
		containers = []fields{holder.pods.spec}
	}
	var without []string
	var total int64
	for _, container := range containers {
		request := requestOf(container, r)
		if request == nil && !isPod {
			request = c.defaultRequest(holder.Namespace, r)
		}
		var parsed corev1.ResourceList
		if request == nil {
			without = append(without, untyped.Text(container, "name"))
		} else if decode(fields{r.String(): request}, &parsed) != nil {
			return Finding{}, false
		}
		total += compute.AmountsOf(parsed)[r]
	}

	f := Finding{Rule: UtilizationWithoutRequest}
	if !isPod {
		f.Severity = Warning
	}
	switch {
	case len(containers) == 0 && !isPod:
		// The container may be injected.
		return f, false
	case len(containers) == 0:
		f.Message = fmt.Sprintf("%s has no container %s, so the %s metric fails and the HPA never scales in", holder, metric.Container, r)
		f.Fix = "correct the container's name in the metric"
	case len(without) > 0 || total == 0:
		f.Message = fmt.Sprintf("%s has no %s request%s, so the %[2]s metric fails and the HPA never scales in", holder, r, inContainers(without))
		f.Fix = fmt.Sprintf("set resources.requests.%s on every container, injected ones too, or use a ContainerResource metric on one that has it", r)
	case r == compute.CPU && total < tinyCPU:
		f = Finding{
			Rule:    TinyCPURequest,
			Message: fmt.Sprintf("%s requests %s of CPU, so a millicore more or less of use changes the replicas", holder, r.Format(total)),
			Fix:     "request what a busy pod uses, or scale on an AverageValue",
		}
	default:
		return f, false
	}
	return f, true
}

func inContainers(names []string) string {
	if len(names) == 0 {
		return ""
	}
	return " for " + strings.Join(names, ", ")
}

// requestOf gives the value as it is written, or nil. A limit alone is the request too.
func requestOf(container fields, r compute.Resource) any {
	return firstOf(untyped.At[fields](container, "resources"), r, "requests", "limits")
}

func (v *inventory) defaultRequest(namespace string, r compute.Resource) any {
	if limitRange := v.limitRanges.in(namespace, r); limitRange != nil {
		return limitRange.defaultRequest(r)
	}
	return nil
}

// defaultRequest is what a LimitRange gives a container that has none, or nil.
func (it *item) defaultRequest(r compute.Resource) any {
	for _, limit := range untyped.Objects(it.spec, "limits") {
		// The server fills in defaultRequest from the others, in this order.
		if request := firstOf(limit, r, "defaultRequest", "default", "max", "min"); request != nil && untyped.Text(limit, "type") == "Container" {
			return request
		}
	}
	return nil
}

func firstOf(from fields, r compute.Resource, sections ...string) any {
	for _, section := range sections {
		if value := untyped.At[any](from, section, r.String()); value != nil {
			return value
		}
	}
	return nil
}
