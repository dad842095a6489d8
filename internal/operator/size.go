package operator

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/snug-k8s/snug/internal/engine/plan"
	"github.com/snug-k8s/snug/internal/kube"
	"github.com/snug-k8s/snug/internal/model/workload"
)

// outcome is how a pass left a workload.
type outcome struct {
	workload  *kube.Workload
	memory    *memory
	authority kube.Authority
	holds     plan.Holds
	// blind says why the workload's usage is not current.
	blind *plan.Hold
}

func (o *outcome) asksForChange() bool {
	return o.authority.Winner != nil && o.authority.Winner.Acts()
}

func recommendOnlyHold(kind string) *plan.Hold {
	return plan.Holdf(plan.RecommendOnly, "snug runs with --recommend-only, so it changes no %s", kind)
}

// size plans one workload and enacts the plan. The outcome is complete once the writers are done.
func (l *leader) size(ctx context.Context, w *kube.Workload, m *memory, authority kube.Authority, writers *errgroup.Group) *outcome {
	o := &outcome{workload: w, memory: m, authority: authority, blind: l.blindness(m)}
	if l.skew != nil {
		o.holds.Add(l.skew)
		l.announce(o)
		return o
	}
	if !l.confirmSent(w, m, authority.Winner) {
		o.holds = m.holds
		return o
	}
	if m.Plan.Step == nil {
		m.died = nil
	}
	p := l.decide(ctx, o)
	before := m.Plan
	m.Plan = p.State
	acts := len(p.Moves) > 0
	switch mustSave := m.mustSave(acts || m.Plan.Applied != nil || before.Applied != nil); {
	case !mustSave:
		l.enact(ctx, o, p)
	case acts:
		l.enact(ctx, o, l.commit(ctx, m, p, before))
	default:
		// It moves no pod, so no other workload's plan waits on it.
		writers.Go(func() error {
			l.enact(ctx, o, l.commit(ctx, m, p, before))
			return nil
		})
	}
	return o
}

func (l *leader) decide(ctx context.Context, o *outcome) plan.Plan {
	circumstances := l.circumstances(o)
	if circumstances.Revert {
		l.recoverTemplates(ctx, o.workload, o.memory)
	}
	subject := l.view.Subject(o.workload, o.memory.Record, o.authority.Policy())
	p := plan.Decide(subject, circumstances)
	if move, disruptive := p.Disruptive(); disruptive {
		circumstances.NoDisruption = l.mayDisrupt(ctx, o.workload.Ref, &p.State, move)
		if circumstances.NoDisruption != nil {
			p = plan.Decide(subject, circumstances)
		}
	}
	if l.RecommendOnly && !o.asksForChange() {
		p.Holds = slices.DeleteFunc(p.Holds, func(hold plan.Hold) bool { return hold.Reason == plan.RecommendOnly })
	}
	return p
}

// commit stores a plan's state, and returns what may then be done: the plan, or nothing.
func (l *leader) commit(ctx context.Context, m *memory, p plan.Plan, before plan.State) plan.Plan {
	// After a conflict, the memory holds the other writer's record, whose plan must stand.
	own := m.Record
	if err := l.store.save(ctx, m); err != nil {
		own.Plan = before
		return plan.Plan{Holds: plan.Holds{*plan.Holdf(plan.RecordUnusable, "nothing changes: %v", err)}}
	}
	return p
}

func (l *leader) enact(ctx context.Context, o *outcome, p plan.Plan) {
	if p.Announce != "" {
		l.events.onBinding(o.authority.Winner, o.workload, corev1.EventTypeNormal, "Shrinking", p.Announce)
	}
	for _, move := range p.Moves {
		p.Holds.Add(l.carryOut(ctx, o.workload, o.memory, o.authority.Winner, move))
	}
	o.holds = p.Holds
	l.announce(o)
}

func (l *leader) circumstances(o *outcome) plan.Environment {
	c := plan.Environment{
		Now: l.Clock.Now(), Settle: l.Settle, MinHistory: l.MinHistory, Server: l.view.Facts().Server,
		NoMetrics: o.blind, Halt: o.authority.Halt, Revert: o.authority.Revert, Freeze: o.authority.Frozen,
		Kubelets: l.view.Kubelets(o.workload.Pods), Died: o.memory.died,
	}
	if l.DryRun {
		c.Halt, c.Revert, c.Freeze = plan.Holdf(plan.DryRun, "this is a dry run"), false, false
	} else if l.RecommendOnly {
		c.Halt, c.Revert, c.Freeze = recommendOnlyHold("pod"), false, false
	}
	return c
}

// warmUpCycles is how long a new leader looks before it disrupts anything.
const warmUpCycles = 2

// mayDisrupt asks what a plan can't know, and only once it wants to disrupt a pod.
func (l *leader) mayDisrupt(ctx context.Context, ref workload.Ref, state *plan.State, move plan.Move) *plan.Hold {
	switch {
	case l.Clock.Since(l.started) < warmUpCycles*l.Interval:
		return plan.Holdf(plan.Settling, "snug has only just started, and disrupts nothing yet")
	case l.disruptions >= l.MaxDisruptions:
		return plan.Holdf(plan.Budget, "the cluster-wide budget of %d disruptions at a time is used up (--max-disruptions)", l.MaxDisruptions)
	}
	if move.Way == plan.Evict {
		// The plan has waited for the webhook's replicas. This one's view tells whether watches lag by more.
		if stored, exists := l.view.Stored(ref); !exists || stored.Err != nil || !stored.Record.Plan.AdmitsLike(state) {
			return plan.WebhookLags()
		}
		if err := l.hook.Probe(ctx, ref.Namespace); err != nil {
			return plan.Holdf(plan.WebhookDown, "no pod is evicted, since its replacement would not be sized: %v", err)
		}
	}
	// A restart takes a pod away as an eviction does, so it asks the PodDisruptionBudget too.
	return l.evict(ctx, ref.Namespace, move.Pod, client.DryRunAll)
}

// announce makes an event of each hold that is new.
func (l *leader) announce(o *outcome) {
	m := o.memory
	for _, hold := range o.holds {
		switch {
		case m.holds.Has(hold.Reason) || hold.Reason == plan.Resizing || hold.Reason == plan.Settling || hold.Reason == plan.DryRun:
		case hold.Reason.Alarming():
			l.events.onBinding(o.authority.Winner, o.workload, corev1.EventTypeWarning, string(hold.Reason), hold.Message)
		default:
			l.events.onBinding(o.authority.Winner, o.workload, corev1.EventTypeNormal, string(hold.Reason), hold.Message)
		}
	}
	m.holds = slices.Clone(o.holds)
}
