package operator

import (
	"cmp"
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	snugv1 "github.com/snug-k8s/snug/api/v1"
	"github.com/snug-k8s/snug/internal/engine/record"
	"github.com/snug-k8s/snug/internal/kube"
	"github.com/snug-k8s/snug/internal/model/usage"
	"github.com/snug-k8s/snug/internal/model/workload"
)

const (
	// earlySaves is how many outdated records a cycle saves ahead of their turn: in a small cluster, all.
	earlySaves = 10
	// loadTimeout ends a read that hangs before the liveness probe would.
	loadTimeout = stuckAfter - time.Minute
)

// store holds every workload's memory, and keeps it in WorkloadRecords.
type store struct {
	Options
	api      client.Client
	view     *kube.View
	memories map[workload.Ref]*memory
}

func newStore(api client.Client, view *kube.View, options Options) *store {
	options.Usage = nil
	return &store{Options: options, api: api, view: view, memories: map[workload.Ref]*memory{}}
}

// load reads every record. What was learnt in an earlier term stays.
func (s *store) load(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, loadTimeout)
	defer cancel()
	all, err := s.view.ReadRecords(ctx, "")
	for _, stored := range all {
		if stored.Err != nil {
			s.Log.Error(stored.Err, "A stored record can't be used")
		} else if m := s.memory(stored.Record.Ref); m.version != stored.ResourceVersion {
			m.adopt(stored)
		}
	}
	return err
}

func (s *store) memory(ref workload.Ref) *memory {
	if s.memories[ref] == nil {
		s.memories[ref] = &memory{Record: record.New(ref), due: nextSave(ref, s.Clock.Now()), disposable: true, samples: map[run]int{}, sent: map[types.UID]sent{}}
	}
	return s.memories[ref]
}

// open returns a workload's memory, having checked whether a person broke, repaired or deleted its record.
func (s *store) open(ctx context.Context, ref workload.Ref) *memory {
	m := s.memory(ref)
	switch stored, exists := s.view.Stored(ref); {
	case exists && stored.Err != nil:
		m.unusable = stored.Err
	case exists && (m.unusable != nil || m.version == ""):
		// Until it has been read, a plan would start from nothing.
		m.unusable = s.reload(ctx, m)
	case m.unusable != nil:
		m.unusable, m.version, m.urgent = nil, "", true
	case !exists && m.version != "":
		// If the view is only behind, this costs a write that changes nothing.
		m.urgent = true
	}
	return m
}

// reload adopts the stored record, if there is one. The error says why it can't be used.
func (s *store) reload(ctx context.Context, m *memory) error {
	name := record.Name(m.Ref)
	found, err := s.view.ReadRecords(ctx, name)
	if stored := found[name]; stored != nil {
		m.adopt(stored)
		return stored.Err
	}
	return err
}

// save writes a record. The write fails if anyone else wrote since it was read, so a deposed leader can't act on it.
// The memory then has that writer's Record in place of its own.
func (s *store) save(ctx context.Context, m *memory) error {
	if m.unusable != nil {
		return m.unusable
	}
	m.Prune(s.Clock.Now().Add(-usage.HoursKept * time.Hour))
	stored, err := m.Encode(s.StateNamespace)
	if err != nil {
		return err
	}
	stored.ResourceVersion = m.version
	if m.version != "" {
		err = s.api.Update(ctx, stored)
	}
	if m.version == "" || apierrors.IsNotFound(err) {
		stored.ResourceVersion = ""
		err = s.api.Create(ctx, stored)
	}
	if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) {
		// Where the reload fails, the version stays behind, and the next save loses too.
		return cmp.Or(s.reload(ctx, m), fmt.Errorf("something else wrote WorkloadRecord %s; with several replicas, use --leader-elect", stored.Name))
	}
	if err != nil {
		return fmt.Errorf("storing WorkloadRecord %s: %w", stored.Name, err)
	}
	m.version, m.planned = stored.ResourceVersion, m.planDigest()
	m.unsaved, m.urgent, m.outdated, m.due = false, false, false, nextSave(m.Ref, s.Clock.Now())
	return nil
}

func (s *store) disruptions() (count int) {
	for _, m := range s.memories {
		if m.Plan.Disruption != nil && !m.Plan.Disruption.Overdue(s.Clock.Now()) && m.GoneSince.IsZero() {
			count++
		}
	}
	return count
}

// markGone dates the workloads that a pass over the whole cluster didn't see.
func (s *store) markGone(pass time.Time) {
	for _, m := range s.memories {
		if !m.seen.Equal(pass) && m.GoneSince.IsZero() {
			m.GoneSince, m.unsaved = pass, true
			m.disposable = m.disposable || m.span() < briefLife
		}
	}
}

// tidy saves the records that are due, and deletes those of workloads that are long gone.
func (s *store) tidy(ctx context.Context, now time.Time) {
	writers, early := newWriters(), 0
	for ref, m := range s.memories {
		gone := !m.GoneSince.IsZero()
		expired := gone && now.Sub(m.GoneSince) >= m.afterlife(s.view.Targeted(ref))
		switch {
		case ctx.Err() != nil:
		case gone && m.unusable != nil, m.version == "" && (expired || gone && len(m.Histories) == 0):
			delete(s.memories, ref)
		case expired:
			writers.Go(func() error { return s.drop(ctx, m) })
		case m.worthSaving() && !now.Before(m.due):
			writers.Go(func() error { return s.save(ctx, m) })
		case m.outdated && m.unusable == nil && early < earlySaves:
			early++
			writers.Go(func() error { return s.save(ctx, m) })
		}
	}
	if err := writers.Wait(); err != nil && ctx.Err() == nil {
		s.Log.Error(err, "Not every record was kept")
	}
}

// drop deletes a record and empties its memory, which the next tidy then lets go of.
func (s *store) drop(ctx context.Context, m *memory) error {
	stored := &snugv1.WorkloadRecord{ObjectMeta: metav1.ObjectMeta{Namespace: s.StateNamespace, Name: record.Name(m.Ref)}}
	err := client.IgnoreNotFound(s.api.Delete(ctx, stored, client.Preconditions{ResourceVersion: &m.version}))
	if apierrors.IsConflict(err) {
		return s.reload(ctx, m)
	}
	if err != nil {
		return fmt.Errorf("deleting WorkloadRecord %s: %w", stored.Name, err)
	}
	clear(m.Histories)
	m.Decisions, m.version = record.Decisions{GoneSince: m.GoneSince}, ""
	return nil
}

// flush saves what it can in the time that a stopping pod is given.
func (s *store) flush(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 20*time.Second)
	defer cancel()
	writers := newWriters()
	for _, m := range s.memories {
		if m.worthSaving() {
			writers.Go(func() error {
				// After a conflict, there is no next cycle to store the merged history.
				own := m.Record
				if err := s.save(ctx, m); m.Record == own {
					return err
				}
				return s.save(ctx, m)
			})
		}
	}
	if err := writers.Wait(); err != nil {
		s.Log.Error(err, "Some of the newest history was not stored")
	}
}
