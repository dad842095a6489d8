package check

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/snug-k8s/snug/internal/gitops/manifest"
	"github.com/snug-k8s/snug/internal/model/horizontal"
	"github.com/snug-k8s/snug/internal/model/policy"
	"github.com/snug-k8s/snug/internal/model/workload"
)

// Safeguard is an object in a manifest that has a say in a workload's size, as the server would store it.
type Safeguard struct {
	workload.Ref
	// Place names the object, with its file and line.
	Place string
	// Target has no name for a LimitRange, and for a patch that leaves the target to its base.
	Target workload.Ref
	// Scaler is the HPA that the object is or makes. Each of these three may be nil.
	Scaler     *horizontal.Scaler
	Binding    *policy.Binding
	LimitRange *corev1.LimitRange
	// Err says why it can't be read.
	Err error
}

// Safeguards picks out the autoscalers of every kind, and the LimitRanges.
func Safeguards(objects []manifest.Object) (all []Safeguard) {
	for _, o := range objects {
		it := itemOf(o, false)
		s, target := Safeguard{Ref: it.ref, Place: it.String()}, &autoscaler{item: it}
		switch {
		case it.is("", "LimitRange"):
			s.LimitRange = &corev1.LimitRange{}
			it.err = decode(it.spec, &s.LimitRange.Spec)
			defaultLimitRange(s.LimitRange)
		case it.isVPA(), it.isSnugs():
			target.readTarget("targetRef", "")
		case it.isHPA(), it.isScaledObject():
			target.readTarget("scaleTargetRef", "")
		case it.isCollector() && scalesItself(it):
			target.named = it.ref
		default:
			continue
		}
		s.Target = target.named
		if s.LimitRange == nil {
			s.read(autoscalerOf(it))
		}
		s.Err = it.err
		all = append(all, s)
	}
	return all
}

func (s *Safeguard) read(a *autoscaler) {
	if a == nil {
		return
	}
	s.Target, s.Binding = a.named, a.binding
	if a.hpa != nil {
		s.Scaler = a.utilization()
	}
	// A VPA's labels and annotations count too.
	vpa := vpav1.VerticalPodAutoscaler{ObjectMeta: metav1.ObjectMeta{Labels: a.GetLabels(), Annotations: a.GetAnnotations()}}
	if a.isVPA() && decode(withOffQuoted(a.spec), &vpa.Spec) == nil {
		s.Binding = new(policy.OfVPA(&vpa))
	}
	if s.Binding != nil {
		s.Binding.Name = s.Name
	}
}

// defaultLimitRange does as the server does: the default limit is max, and the default request that limit, or else min.
func defaultLimitRange(limitRange *corev1.LimitRange) {
	for i := range limitRange.Spec.Limits {
		item := &limitRange.Spec.Limits[i]
		limits, requests := corev1.ResourceList{}, corev1.ResourceList{}
		for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
			limits[name] = cmp.Or(item.Default[name], item.Max[name])
			requests[name] = cmp.Or(item.DefaultRequest[name], limits[name], item.Min[name])
		}
		item.Default, item.DefaultRequest = limits, requests
	}
}
