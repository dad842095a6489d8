package crd

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// plan is what Apply will do to one CRD. Its live is nil for a new one.
type plan struct {
	upgrade
	changes, migrates bool
	notes             []string
}

func (p *plan) note(format string, args ...any) {
	p.notes = append(p.notes, fmt.Sprintf(format, args...))
}

// newPlan changes nothing. Its error gives every reason found not to go ahead.
func newPlan(ctx context.Context, api client.Client, o *unstructured.Unstructured, options Options) (*plan, error) {
	// The server itself will validate, in a dry run.
	fixed, err := rewrite(o)
	if err != nil {
		return nil, err
	}
	p := &plan{}
	if p.wanted, err = Parse(fixed.Object); err != nil {
		return nil, err
	}
	if p.live, err = get(ctx, api, p.wanted.Name); client.IgnoreNotFound(err) != nil {
		return nil, err
	}
	if p.live != nil && p.live.DeletionTimestamp != nil {
		return nil, errors.New("it is being deleted: wait until it is gone")
	}
	p.changes = p.live == nil || !alike(p.live, merge(p.live, p.wanted))
	if p.changes {
		if err := p.rehearse(ctx, api); err != nil {
			return nil, err
		}
	}
	if p.changes && len(fixed.Changes) > 0 {
		p.note("with %s to the file, as snug crd fix would make", count(len(fixed.Changes), "repair"))
	}
	if p.live == nil || !options.Migrate && same(p.live.Spec, merge(p.live, p.wanted).Spec) {
		return p, nil
	}
	found, err := p.survey(ctx, api)
	if err != nil && (!options.AllowDataLoss || ctx.Err() != nil) {
		return nil, fmt.Errorf("can't tell what would be lost: %w\nmake the objects readable, or pass --allow-data-loss", err)
	} else if err != nil {
		p.note("the stored objects were not checked: %v", err)
		for _, v := range p.live.Spec.Versions {
			if VersionOf(p.wanted, v.Name) == nil {
				found.orphaned.add(v.Name, "objects that could not be read")
			}
		}
	}
	if err := p.decide(found, options); err != nil {
		return nil, err
	}
	if p.migrates {
		return p, p.rehearseMigration(ctx, api)
	}
	return p, nil
}

func (p *plan) survey(ctx context.Context, api client.Client) (impact, error) {
	found := newImpact()
	if !established(p.live) {
		return found, nil
	}
	views := p.views()
	if len(views) == 0 {
		return found, errors.New("the live CRD serves no version")
	}
	for _, view := range views {
		sieves, err := p.sieves(view)
		if err != nil {
			return found, err
		}
		for object, err := range stored(ctx, api, p.live, view) {
			if err != nil {
				return found, err
			}
			found.add(ctx, p.upgrade, sieves, object)
		}
	}
	return found, nil
}

// decide turns what the upgrade would do into notes and a migration, or into a refusal.
func (p *plan) decide(found impact, options Options) error {
	var refusals, inUse []string
	storage := storageVersion(p.wanted)
	if len(found.lost) > 0 && options.AllowDataLoss {
		p.note("these fields are lost:%s", found.lost)
	} else if len(found.lost) > 0 {
		refusals = append(refusals, fmt.Sprintf("the new schema would prune stored data:%s\nkeep these fields in the schema, or pass --allow-data-loss", found.lost))
	}
	if dropped := p.dropped(); len(dropped) > 0 {
		inUse = append(inUse, fmt.Sprintf("it drops %s, which objects may still be stored in", strings.Join(dropped, " and ")))
	}
	if len(found.orphaned) > 0 {
		inUse = append(inUse, fmt.Sprintf("it drops a version that managedFields still name, which breaks server-side apply:%s", found.orphaned))
	}
	if p.retiresWebhook() {
		inUse = append(inUse, "it removes the conversion webhook, while objects may be stored in a version other than "+storage)
	}
	p.migrates = options.Migrate && len(inUse)+len(found.stale) > 0
	if len(inUse) > 0 && !p.migrates {
		refusals = append(append(refusals, inUse...), "pass --migrate to rewrite every object as "+storage+" first")
	}
	if len(refusals) > 0 {
		return errors.New(strings.Join(refusals, "\n"))
	}
	p.noteEffects(found)
	return nil
}

// noteEffects tells what users of the CRD will notice, though no data is lost.
func (p *plan) noteEffects(found impact) {
	if len(found.stale) > 0 && !p.migrates {
		p.note("managedFields name a version that is gone, which breaks server-side apply until --migrate rewrites them:%s", found.stale)
	}
	if len(found.invalid) > 0 {
		p.note("these objects break the new schema, and could not be created again:%s", found.invalid)
	}
	for _, v := range p.live.Spec.Versions {
		if VersionOf(p.wanted, v.Name) == nil {
			p.note("%s is removed", v.Name)
		} else if v.Served && !Serves(p.wanted, v.Name) {
			p.note("%s is no longer served", v.Name)
		}
	}
	if len(found.unserved) > 0 {
		p.note("these were written through a version that is no longer served:%s", found.unserved)
	}
	if webhookOf(p.live) != nil && webhookOf(p.wanted) == nil {
		p.note("the conversion webhook is removed")
	}
}
