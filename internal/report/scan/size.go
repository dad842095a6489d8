package scan

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	snugv1 "github.com/snug-k8s/snug/api/v1"
	"github.com/snug-k8s/snug/internal/engine/plan"
	"github.com/snug-k8s/snug/internal/engine/sizing"
	"github.com/snug-k8s/snug/internal/model/compute"
	"github.com/snug-k8s/snug/internal/model/policy"
	"github.com/snug-k8s/snug/internal/model/usage"
	"github.com/snug-k8s/snug/internal/model/workload"
)

// situation is all that has a say in a workload's size.
type situation struct {
	plan.Workload
	evidence evidence
	bindings []policy.Binding
	// revised is true where manifests add a policy or an HPA, which the operator's decisions may not reflect.
	revised bool
	// doubt says why a safeguard may have been missed.
	doubt string
}

// size fills in a workload's containers. The files are nil without manifests.
func (o *Options) size(w *Workload, s *situation, files *files) {
	r, model := s.evidence.Record, s.Model().Clone()
	known := len(s.Pods) > 0 || len(s.State.Template.Containers) > 0
	if len(model.Containers) == 0 {
		for _, name := range slices.Sorted(maps.Keys(r.Histories)) {
			model.Containers = append(model.Containers, workload.Container{Name: name})
		}
	}
	asWritten := guessOrigins(w.Name, model, known)
	if files != nil {
		files.guard(w, s, o.Now)
		model = files.podOf(w, model, s.Constraints.Default, asWritten)
		// A quota is about the pods that run, not about what a file says.
		s.Constraints.Quota, s.Pods = nil, nil
	}
	w.template = template{model, s.Constraints, asWritten}
	if len(s.Pods) == 0 {
		s.Pods = []*workload.Pod{model}
	}
	s.choosePolicy(w)
	s.Policy, s.Scaler = withLeast(s.Policy, o.Least), s.Scaler.Over(model.PodLevel.Request)
	maps.DeleteFunc(s.State.Floors, func(_ string, floor plan.Floor) bool { return !o.Now.Before(floor.Until) })
	s.recommend(sizing.Options{MinHistory: o.MinHistory, Periodic: w.Periodic, Now: s.evidence.asOf})
	w.Source, w.Scaler, w.Advice = s.evidence.source, s.Scaler, r.Advice

	// A report gives the number to put in Git, which must hold at any time of day.
	followed := s.Goals()
	s.Policy.Strategy = snugv1.StrategySteady
	for i, goal := range s.Goals() {
		name := goal.Container.Name
		c := Container{Goal: goal, Now: goal.Container.Actual, History: cmp.Or(r.Histories[name], &usage.History{}), written: asWritten[name]}
		c.Known = known || c.written.defined && c.written.unread == nil
		if !c.History.Last().IsZero() {
			c.Age = max(o.Now.Sub(c.History.Last()), 0)
		}
		if followed[i].Recommendation != goal.Recommendation {
			c.Followed = &followed[i]
		}
		c.Recommendation.Doubt = cmp.Or(strings.Join(s.evidence.doubts, "; "), s.doubt, c.Recommendation.Doubt)
		if len(s.evidence.doubts) > 0 {
			c.neverShrink()
		}
		if !slices.Contains(o.SkipContainers, name) {
			w.Containers = append(w.Containers, c)
		}
	}
	if w.Periodic || w.Chain == nil {
		w.Pods = 0
		for _, c := range w.Containers {
			w.Pods = max(w.Pods, meanPods(c.History, w.Periodic))
		}
	}
}

// choosePolicy follows the binding that the operator would. Where only other recommenders' VPAs have one, their bounds still count.
func (s *situation) choosePolicy(w *Workload) {
	s.Policy = policy.Default()
	if len(s.bindings) == 0 {
		return
	}
	slices.SortStableFunc(s.bindings, func(a, b policy.Binding) int { return a.Compare(&b) })
	served := slices.IndexFunc(s.bindings, func(c policy.Binding) bool { return c.ServedBy(policy.DefaultRecommender) })
	winner := s.bindings[max(served, 0)]
	s.Policy, w.Binding, w.Mode = winner.Policy, winner.String(), string(winner.Policy.Mode)
	if served < 0 {
		w.Binding += ", for the recommender " + winner.Recommender
	}
	if winner.Invalid != "" {
		s.doubt = cmp.Or(s.doubt, winner.String()+" can't be followed: "+winner.Invalid)
	}
}

// recommend leaves the operator's decisions as they are, unless they are old or the manifests may overrule them.
func (s *situation) recommend(options sizing.Options) {
	r, stored := s.evidence.Record, map[string]sizing.Recommendation{}
	if s.evidence.decided {
		// The operator has judged the length of these histories by its own --min-history.
		stored = r.Recommendations
		if confident(r) {
			options.MinHistory = 0
		}
	}
	if !s.evidence.decided || s.revised || !isCurrent(r, options.Now) {
		r.Recommend(s.Pods, &s.Policy, s.Scaler, options)
	}
	for name, recommendation := range r.Recommendations {
		recommendation.Doubt = cmp.Or(recommendation.Doubt, stored[name].Doubt)
		r.Recommendations[name] = recommendation
	}
	s.Recommendations = r.Recommendations
}

// neverShrink is for usage that may be another cluster's, whose numbers must not even be shown as a size.
func (c *Container) neverShrink() {
	for r, request := range c.Size.Request {
		if request != 0 && request < c.Now.Request[r] {
			c.Size.Request[r], c.Clamps[r] = c.Now.Request[r], plan.Holdf(plan.LowConfidence, "kept as it is, since the usage is in doubt")
		}
		if request != 0 && c.Size.Limit[r] != 0 {
			c.Size.Limit[r] = max(c.Size.Limit[r], c.Now.Limit[r], c.Size.Request[r])
		}
	}
}

func withLeast(p policy.Policy, least compute.Amounts) policy.Policy {
	containers := map[string]policy.Rules{policy.AnyContainer: {}}
	maps.Copy(containers, p.Containers)
	for name, rules := range containers {
		for r := range rules.Resource {
			rules.Resource[r].Min = max(rules.Resource[r].Min, least[r])
		}
		containers[name] = rules
	}
	p.Containers = containers
	return p
}
