package plan_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	snugv1 "github.com/snug-k8s/snug/api/v1"
	"github.com/snug-k8s/snug/internal/engine/plan"
	"github.com/snug-k8s/snug/internal/model/compute"
	"github.com/snug-k8s/snug/internal/model/workload"
)

func TestTroubleFromBeforeAPodTookTheStepIsNotBlamedOnIt(t *testing.T) {
	for name, trouble := range map[string]func(*workload.Pod, time.Time){
		"a restart":      func(p *workload.Pod, now time.Time) { p.Containers[0].LastExit = now },
		"lost readiness": func(p *workload.Pod, now time.Time) { p.ReadyChanged = now },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(snugv1.ModeInPlace, 3, size(400, 0, 200, 0))
			f.run(5)
			trouble(f.Pods[0], f.Now)
			f.run(10)
			f.expect(t, plan.Settling, "0 Resize 1 to 200m", "11 Resize 1 to 200m", "12 Resize 1 to 200m")

			trouble(f.Pods[0], f.Now)
			f.run(1)
			if !f.holds.Has(plan.RolledBack) {
				t.Errorf("the same trouble after the step leaves %+v", f.holds)
			}
		})
	}
}

func TestAPodThatOnlyMissedARaiseHasNotTakenTheStep(t *testing.T) {
	for name, raised := range map[string]compute.Amounts{"of the same resource": {3200, 200}, "of the other": {800, 900}} {
		f := newFleet(snugv1.ModeInitial, 2, oversized())
		f.recommend(raised[compute.CPU], raised[compute.Memory], "")
		f.run(2)
		f.recommend(raised[compute.CPU]/2, raised[compute.Memory], "")
		f.run(2)
		f.Pods[0].Containers[0].LastExit = f.Now
		f.run(2)
		if f.State.Step == nil || f.holds.Has(plan.RolledBack) {
			t.Errorf("after a raise %s: %+v", name, f.holds)
		}
	}
}

func TestAPodThatDiesOfTheStepTakesItBack(t *testing.T) {
	for cause, die := range map[string]func(*workload.Pod, time.Time){
		"was evicted": func(p *workload.Pod, now time.Time) { p.EvictedAt = now },
		"was OOM-killed": func(p *workload.Pod, now time.Time) {
			p.Job, p.Containers[0].LastExit, p.Containers[0].Exit = "job", now, workload.OOMKilled
		},
	} {
		for victim, takenBack := range map[int]bool{2: true, 0: false} {
			f := newFleet(snugv1.ModeInPlace, 3, oversized())
			f.run(5)
			dead := f.Pods[victim]
			dead.Finished = true
			die(dead, f.Now)
			f.Pods, f.Died = slices.Delete(f.Pods, victim, victim+1), []*workload.Pod{dead}
			f.run(10)
			if f.holds.Has(plan.RolledBack) != takenBack || takenBack && (len(f.log) > 1 || !strings.Contains(f.holds[0].Message, cause)) {
				t.Errorf("pod %d %s: %v, holds %+v", victim, cause, f.log, f.holds)
			}
		}
	}
}

func TestATrialWhosePodIsGoneStartsAgain(t *testing.T) {
	f := newFleet(snugv1.ModeInPlace, 4, size(400, 0, 200, 0))
	f.run(5)
	f.Pods = f.Pods[:3]
	f.run(20)
	f.expect(t, plan.Settling, "0 Resize 1 to 200m", "6 Resize 1 to 200m", "17 Resize 1 to 200m", "18 Resize 1 to 200m")
}

// blueGreen has a preview, whose pods are newer and get no traffic, beside as many that serve.
func blueGreen(mode snugv1.Mode, replicas int) *fleet {
	f := newFleet(mode, 2*replicas, size(400, 0, 200, 0))
	for i, pod := range f.Pods {
		pod.Owner = "active"
		if i >= replicas {
			pod.Owner, pod.Created = "preview", pod.Created.Add(time.Minute)
		}
	}
	return f
}

func TestAPreviewDoesNotStandInForThePodsThatServe(t *testing.T) {
	f := blueGreen(snugv1.ModeRecreate, 1)
	f.Server = plan.Features{}
	f.run(60)
	f.expect(t, plan.ResizeUnsupported)

	f = blueGreen(snugv1.ModeInPlace, 2)
	f.run(5)
	for _, pod := range f.Pods {
		if shrunk := pod.Containers[0].Spec.Request[compute.CPU] < 400; shrunk != (pod == f.Pods[1]) {
			t.Errorf("%s of the %s set is on trial: %t", pod.Name, pod.Owner, shrunk)
		}
	}

	f = blueGreen(snugv1.ModeRecreate, 2)
	f.recommend(2000, 200, "")
	f.Pods[0].Ready, f.Pods[0].DoNotDisrupt.Annotation = false, "mark"
	serving := f.Pods[1]
	f.Pods[2].DoNotDisrupt.Annotation, f.Pods[3].DoNotDisrupt.Annotation = "mark", "mark"
	f.run(5)
	if !slices.Contains(f.Pods, serving) {
		t.Error("the last pod that served was evicted")
	}
}
