package sim

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	snugv1 "github.com/snug-k8s/snug/api/v1"
	"github.com/snug-k8s/snug/internal/engine/plan"
	"github.com/snug-k8s/snug/internal/model/compute"
	"github.com/snug-k8s/snug/internal/model/pause"
	"github.com/snug-k8s/snug/internal/model/workload"
)

// Invariant is something that must always hold. Each is judged from the world's own objects, never by asking the engine.
// Where a person has just changed their mind, it goes by what the operator can know: its view.
type Invariant string

// The invariants.
const (
	BoundsHold                Invariant = "bounds and QoS hold"
	BudgetsHold               Invariant = "budgets hold"
	NothingShrinksWithoutData Invariant = "nothing shrinks without data"
	HarmIsTakenBack           Invariant = "every harmful step is taken back, and no other"
	QuietClusterGetsNoWrite   Invariant = "a quiet cluster gets no write"
	RestartChangesNoDecision  Invariant = "a restart changes no decision"
)

// Violation is the first break of an invariant.
type Violation struct {
	Invariant Invariant
	Tick      int
	Detail    string
}

func (v *Violation) Error() string {
	return fmt.Sprintf("%q broke at tick %d: %s", v.Invariant, v.Tick, v.Detail)
}

func (w *world) fail(invariant Invariant, format string, args ...any) {
	if w.Violation == nil {
		w.Violation = &Violation{invariant, w.tick, fmt.Sprintf(format, args...)}
	}
}

// audit is what the invariants remember of an app.
type audit struct {
	// stored is the plan in the record.
	stored plan.State
	// covered is how much time each container's samples stand for, and lastSample when they were last taken.
	covered    map[string]time.Duration
	lastSample map[string]time.Time
	// inStep holds the pods that snug shrank during the stored step, or that were made during it.
	inStep map[string]bool
	// canary is the pod that the stored step was first tried on.
	canary *pod
	// disrupted is the pod that snug last evicted or restarted.
	disrupted *pod
	// owedFor counts the ticks for which that has counted against the budget with every pod ready.
	owedFor int
	// hurtFor counts the undisturbed ticks since a pod got less than it needs, until new pods no longer would.
	hurtFor int
	// touched is set once anything has happened to the app, and quietFor counts the ticks that it has since been at rest.
	touched  bool
	quietFor int
	hadHPA   bool
	saved    time.Time
}

func (a *audit) sampled(container string, now time.Time, span time.Duration) {
	if a.covered == nil {
		a.covered, a.lastSample = map[string]time.Duration{}, map[string]time.Time{}
	}
	a.covered[container] += min(span, now.Sub(a.lastSample[container]))
	a.lastSample[container] = now
}

// disturb notes a fault, after which the operator gets its time afresh.
func (w *world) disturb() {
	w.Faults++
	for _, a := range w.apps {
		a.audit.hurtFor, a.audit.owedFor, a.audit.quietFor = min(a.audit.hurtFor, 1), 0, 0
	}
}

func (w *world) pauseOf(a *app) string { return w.view.pauses[pause.Key(a.key().Ref)] }

func (w *world) modeOf(a *app) snugv1.Mode { return w.view.bindings[a.name].Policy.Mode }

// checkSizes judges a pod's new spec against the one before, which for a new pod is its template.
func (w *world) checkSizes(a *app, p *pod, from, to *corev1.PodSpec) (shrinks bool) {
	template := a.templates[p.OwnerReferences[0].UID]
	for i, c := range to.Containers {
		rules := w.view.bindings[a.name].Policy.For(c.Name).Resource
		old, next, written := compute.SizeOf(from.Containers[i].Resources), compute.SizeOf(c.Resources), compute.SizeOf(template.Containers[i].Resources)
		inForce := old
		if statuses := p.Status.ContainerStatuses; len(statuses) > 0 {
			inForce = compute.SizeOf(*statuses[i].Resources)
		}
		for _, r := range compute.Resources() {
			if limit, limited := c.Resources.Limits[r.Name()]; limited && limit.Cmp(c.Resources.Requests[r.Name()]) < 0 {
				w.fail(BoundsHold, "pod %s would be refused: %s", p.Name, describe(to))
			}
			// A way back, to the template or to what is in force, needs no data and heeds no bound.
			request := next.Request[r]
			if request == old.Request[r] || request == written.Request[r] || request == inForce.Request[r] {
				continue
			}
			// Beside an HPA, CPU rises to a new min in steps.
			stepwise := r == compute.CPU && a.audit.hadHPA
			if request > max(old.Request[r], written.Request[r], compute.OrUnbounded(rules[r].Max)) || request < min(old.Request[r], rules[r].Min) && !stepwise {
				w.fail(BoundsHold, "pod %s goes to %s, past %+v", p.Name, describe(to), rules[r])
			}
			if request < old.Request[r] && a.audit.covered[c.Name] < w.options.MinHistory {
				w.fail(NothingShrinksWithoutData, "pod %s goes to %s after %s of samples", p.Name, describe(to), a.audit.covered[c.Name])
			}
			shrinks = shrinks || request < min(old.Request[r], inForce.Request[r])
		}
	}
	return shrinks
}

func (w *world) checkAdmission(a *app, p *pod) {
	template := a.templates[a.replicaSet.UID]
	w.checkSizes(a, p, template, &p.Spec)
	if p.Status.QOSClass != qosOf(template) {
		w.fail(BoundsHold, "pod %s is admitted as %s", p.Name, p.Status.QOSClass)
	}
	if setting := w.pauseOf(a); describe(&p.Spec) != describe(template) && (w.modeOf(a) == snugv1.ModeRecommend || setting != "" && setting != pause.Frozen) {
		w.fail(BoundsHold, "pod %s is sized in mode %s, %s", p.Name, w.modeOf(a), setting)
	}
	a.audit.joinStep(p)
}

func (a *audit) joinStep(p *pod) {
	if a.inStep == nil {
		a.inStep = map[string]bool{}
	}
	a.inStep[p.Name] = true
}

func (w *world) checkResize(a *app, p *pod, to *corev1.PodSpec, move plan.Move) {
	w.Resizes++
	w.checkWrite(a, "resize")
	if qos := qosOf(to); qos != p.Status.QOSClass {
		w.fail(BoundsHold, "a resize makes pod %s %s", p.Name, qos)
	}
	if setting := w.pauseOf(a); setting != "" && setting != pause.Reverted {
		w.fail(BoundsHold, "pod %s is resized while %s", p.Name, setting)
	}
	if seen, next := move.Pod.Containers[0], move.Sizes[0]; a.RestartsOnMemory && seen.Running && next.Differs(seen.Spec, compute.Memory) && next.Differs(seen.Actual, compute.Memory) {
		w.checkDisruption(a, p, move.Pod)
	}
	if !w.checkSizes(a, p, &p.Spec, to) {
		return
	}
	a.audit.joinStep(p)
	if w.tick < w.metricsDownUntil {
		w.fail(NothingShrinksWithoutData, "pod %s shrinks while the metrics API is down", p.Name)
	}
	if step := a.audit.stored.Step; step != nil && step.Tried.IsZero() {
		// A canary that its node keeps waiting may be passed over.
		if first := a.audit.canary; first != nil && first != p && (first.live() && first.ready() && !first.deferred() || first.Status.Reason == "Evicted") {
			w.fail(BudgetsHold, "pod %s shrinks before %s has tried the step", p.Name, first.Name)
		}
		a.audit.canary = p
	}
}

func (w *world) checkEviction(a *app, p *pod, seen *workload.Pod) {
	w.Evictions++
	w.checkWrite(a, "eviction")
	if mode := w.modeOf(a); mode != snugv1.ModeRecreate && mode != snugv1.ModeInPlaceOrRecreate || w.pauseOf(a) != "" {
		w.fail(BudgetsHold, "pod %s is evicted in mode %s, %s", p.Name, mode, w.pauseOf(a))
	}
	w.checkDisruption(a, p, seen)
}

func (w *world) checkDisruption(a *app, p *pod, seen *workload.Pod) {
	w.disruptionsInTick++
	if w.disruptionsInTick > w.options.MaxDisruptions {
		w.fail(BudgetsHold, "%d pods of the cluster are disrupted at once", w.disruptionsInTick)
	}
	if last := a.audit.disrupted; last != nil && last != p && last.DeletionTimestamp != nil && last.Status.Phase != corev1.PodFailed {
		w.fail(BudgetsHold, "pod %s is disrupted while %s is still going", p.Name, last.Name)
	}
	a.audit.disrupted = p
	unavailable := 0
	for name, other := range w.view.pods {
		if w.app(name) == a && !other.Model.Finished && (!other.Model.Ready || other.Model.Terminating) {
			unavailable++
		}
	}
	if allowed := w.view.bindings[a.name].Policy.MaxUnavailable.IntValue(); seen.Ready && unavailable >= allowed {
		w.fail(BudgetsHold, "pod %s is disrupted with %d of %d unavailable", p.Name, unavailable, allowed)
	}
}

func (w *world) checkSave(a *app, next *snugv1.WorkloadRecord) {
	was, is := a.audit.stored, decode(next).Record.Plan
	if a.record != nil && (!bytes.Equal(a.record.State.Raw, next.State.Raw) || w.now.Sub(a.audit.saved) < 4*time.Minute && !w.restarting) {
		w.checkWrite(a, "record")
	}
	a.audit.saved = w.now
	if is.Backoff.Count > was.Backoff.Count && was.Step != nil {
		w.Rollbacks++
		blamed := func(p *pod) bool { return strings.Contains(is.Backoff.Cause, p.Name) }
		if i := slices.IndexFunc(a.pods, blamed); i >= 0 && a.isBystander(a.pods[i], was.Step) {
			w.fail(HarmIsTakenBack, "a step is taken back because %s, which hadn't taken it", is.Backoff.Cause)
		}
	}
	if is.Step != nil && (was.Step == nil || !was.Step.Started.Equal(is.Step.Started)) {
		a.audit.canary = nil
		if was.Step == nil {
			a.audit.inStep = nil
		}
	}
}

// isBystander is true for a pod that still has all that it would have without a step.
func (a *app) isBystander(p *pod, step *plan.Step) bool {
	for i, c := range p.Spec.Containers {
		has, written := compute.SizeOf(c.Resources), compute.SizeOf(a.templates[p.OwnerReferences[0].UID].Containers[i].Resources)
		for r, request := range has.Request {
			if before := step.Previous[c.Name]; request < max(before.AtLeast[r], min(written.Request[r], compute.OrUnbounded(before.AtMost[r]))) && written.Request[r] != 0 {
				return false
			}
		}
	}
	return !a.audit.inStep[p.Name]
}

// restAfter is how many ticks an untouched app with a flat load is given, after its status says that all is done.
const restAfter = 10

func (w *world) checkWrite(a *app, what string) {
	if a.audit.quietFor > restAfter {
		w.fail(QuietClusterGetsNoWrite, "%s gets a write (%s) after %d ticks at rest", a.name, what, a.audit.quietFor)
	}
	a.audit.quietFor = 0
}

// hurtAtMost is how many undisturbed ticks a harmful size may be given out for: a new pod's time to become ready, and a few more.
const hurtAtMost = 10

func (w *world) checkTick(ctx context.Context) {
	disturbed := w.view.stale(w.tick) || w.skew != 0 || w.tick < w.metricsDownUntil
	for _, a := range w.apps {
		atRest := w.atRest(a)
		a.audit.quietFor++
		if disturbed || !atRest {
			a.audit.quietFor = 0
		}
		if a.audit.quietFor > restAfter {
			w.TicksOfQuietApp++
		}
		w.checkBudgetReturns(a, disturbed)
		w.checkHarm(ctx, a, disturbed || w.pauseOf(a) != "")
	}
}

// atRest is true for an app that nothing has happened to, and that snug has learnt and is done with.
func (w *world) atRest(a *app) bool {
	learnt := w.options.MinHistory
	if a.Policy.HPA || a.Policy.Strategy == snugv1.StrategyFollow {
		learnt = 3 * time.Hour // these go by whole hours
	}
	// A throttled pod shows more of its load with each raise.
	throttled := func(p *pod) bool {
		return compute.SizeOf(p.Spec.Containers[0].Resources).Ceiling(compute.CPU) < a.Use[compute.CPU]
	}
	return !a.audit.touched && !slices.ContainsFunc(a.pods, throttled) && a.Shape == Flat && a.audit.covered["app"] > learnt && meta.IsStatusConditionTrue(a.autoscaler.Status.Conditions, snugv1.ConditionApplied)
}

// checkBudgetReturns has an eviction stop counting once all pods are back.
func (w *world) checkBudgetReturns(a *app, excused bool) {
	a.audit.owedFor++
	if excused || a.audit.touched || a.Policy.HPA || a.audit.stored.Disruption == nil || slices.ContainsFunc(a.pods, func(p *pod) bool { return !p.ready() }) {
		a.audit.owedFor = 0
	}
	if a.audit.owedFor > hurtAtMost {
		w.fail(BudgetsHold, "the disruption of %s still counts, with every pod ready", a.audit.stored.Disruption.Name)
	}
}

func (w *world) checkHarm(ctx context.Context, a *app, excused bool) {
	short := func(spec *corev1.PodSpec) bool {
		request := compute.AmountsOf(spec.Containers[0].Resources.Requests)
		return request.Max(a.Needs) != request
	}
	hurt := a.audit.hurtFor > 0 || slices.ContainsFunc(a.pods, func(p *pod) bool { return p.DeletionTimestamp == nil && !p.ready() && short(&p.Spec) })
	switch {
	case !hurt || !short(&w.admit(ctx, a).Spec):
		a.audit.hurtFor = 0
	case excused:
		a.audit.hurtFor = 1
	default:
		a.audit.hurtFor++
	}
	if a.audit.hurtFor > hurtAtMost {
		w.fail(HarmIsTakenBack, "%s needs %v, and %d ticks after that hurt a pod, a new one still gets %s", a.name, a.Needs, hurtAtMost, describe(&w.admit(ctx, a).Spec))
	}
}

// decisions are what a tick decided, as far as a restart must not change it. Disruptions wait for a new leader's first cycles.
type decisions struct {
	resizes  []string
	disrupts bool
	applied  map[string]plan.Targets
}

func (w *world) appliedTargets() map[string]plan.Targets {
	applied := map[string]plan.Targets{}
	for _, a := range w.apps {
		applied[a.name] = a.audit.stored.Applied
	}
	return applied
}

func (w *world) checkRestart(stored map[string]plan.Targets, would, did decisions) {
	w.Restarts++
	if would.disrupts {
		would.resizes, did.resizes = nil, nil // another pod may go first instead
	}
	describe := func(d decisions) string {
		applied := maps.Clone(stored)
		maps.Copy(applied, d.applied)
		return fmt.Sprint(d.resizes, applied)
	}
	if describe(would) != describe(did) {
		w.fail(RestartChangesNoDecision, "the old operator would have decided %s, and the new one decides %s", describe(would), describe(did))
	}
}
