package operator

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/snug-k8s/snug/internal/cluster"
	"github.com/snug-k8s/snug/internal/plan"
	"github.com/snug-k8s/snug/internal/policy"
	"github.com/snug-k8s/snug/internal/status"
)

// report keeps the HPA and the status of each claim that snug serves.
func (l *leader) report(ctx context.Context, claims []*cluster.Claim, all []*outcome) {
	outcomes := make(map[types.UID][]*outcome, len(claims))
	for _, o := range all {
		for _, claim := range o.workload.Claims {
			outcomes[claim.GetUID()] = append(outcomes[claim.GetUID()], o)
		}
	}
	writers := newWriters()
	for _, claim := range claims {
		if ctx.Err() != nil {
			break
		}
		if !claim.ServedBy(l.RecommenderName) {
			continue
		}
		findings := l.findings(claim, outcomes[claim.GetUID()])
		if claim.Autoscaler() != nil {
			findings.Scaling = l.scale(ctx, claim, outcomes[claim.GetUID()])
		}
		if changed := withNewStatus(claim, findings); changed != nil {
			writers.Go(func() error { return l.writeStatus(ctx, claim, changed) })
		}
	}
	if err := writers.Wait(); err != nil && ctx.Err() == nil {
		l.Log.Error(err, "Not every status was written")
	}
}

func (l *leader) findings(claim *cluster.Claim, outcomes []*outcome) status.Findings {
	findings := status.Findings{Claim: &claim.Claim, Now: l.Clock.Now(), ResourcesField: l.resourcesField}
	for _, o := range outcomes {
		subject := l.view.Subject(o.workload, o.memory.Record, claim.Policy)
		subject.MayMissRise = o.blind != nil
		found := status.Workload{Chain: o.workload.Chain, Goals: subject.Goals(), Holds: o.holds, Blind: o.blind, Advice: o.memory.Advice}
		for _, pod := range o.workload.Pods {
			if pod.Live() {
				found.Replicas++
			}
		}
		if winner := o.authority.Winner; winner != nil && winner.GetUID() != claim.GetUID() {
			found.Holds = plan.Holds{{Reason: plan.Superseded, Message: fmt.Sprintf("%s also covers it and takes precedence: remove one of the two", winner)}}
		}
		findings.Workloads = append(findings.Workloads, found)
	}
	if l.RecommenderName == policy.DefaultRecommender {
		findings.Upstream = l.view.Facts().UpstreamVPA
	} else {
		findings.AppliedByUpstream = true
	}
	return findings
}

// withNewStatus returns a copy of the claim's object to write, or nil if its status is up to date.
func withNewStatus(claim *cluster.Claim, findings status.Findings) client.Object {
	if autoscaler := claim.Autoscaler(); autoscaler != nil {
		next := findings.OfAutoscaler(autoscaler)
		if equality.Semantic.DeepEqual(next, autoscaler.Status) {
			return nil
		}
		autoscaler = autoscaler.DeepCopy()
		autoscaler.Status = next
		return autoscaler
	}
	next := findings.OfVPA(claim.VPA(), claim.Recommended)
	if next == nil {
		return nil
	}
	vpa := claim.VPA().DeepCopy()
	vpa.Status = *next
	return vpa
}

func (l *leader) writeStatus(ctx context.Context, claim *cluster.Claim, changed client.Object) error {
	// After a conflict, the next pass works from the newer object.
	if err := l.books.Status().Update(ctx, changed); err != nil && !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) {
		return fmt.Errorf("%s in namespace %s: %w", claim, claim.GetNamespace(), err)
	}
	return nil
}
