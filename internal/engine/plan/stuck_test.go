package plan_test

import (
	"testing"

	snugv1 "github.com/snug-k8s/snug/api/v1"
	"github.com/snug-k8s/snug/internal/engine/plan"
	"github.com/snug-k8s/snug/internal/model/compute"
	"github.com/snug-k8s/snug/internal/model/workload"
)

func TestEachResourceIsTriedAloneAfterAnInfeasibleResize(t *testing.T) {
	for refused, want := range map[compute.Resource]compute.Size{compute.CPU: size(800, 0, 900, 0), compute.Memory: size(2000, 0, 200, 0)} {
		f := newFleet(snugv1.ModeInPlace, 1, oversized())
		f.stall, f.stallsOn = workload.ResizeInfeasible, new(refused)
		f.recommend(2000, 900, "")
		f.run(30)
		if c := f.Pods[0].Containers[0]; c.Spec != want || c.Actual != want || len(f.log) != 5 || !f.holds.Has(plan.ResizeInfeasible) {
			t.Errorf("where %s is refused, the pod ends at %v after %v", refused, c.Spec, f.log)
		}
	}
}

func TestNoPodIsEvictedForASmallChangeThatIsInfeasible(t *testing.T) {
	f := newFleet(snugv1.ModeInPlaceOrRecreate, 2, oversized())
	f.stall = workload.ResizeInfeasible
	f.recommend(820, 200, "")
	f.run(30)
	f.expect(t, plan.ResizeInfeasible, "0 Resize 2 to 820m", "1 Resize 2 to 800m")
}

func TestWhichKubeletsKeepAPodsLimit(t *testing.T) {
	for kubelet, want := range map[string]bool{
		"v1.33.13": true, "v1.34.7-eks-1": true, "v1.35.8": true, "v1.35.11+k3s1": false, "v1.36.3": true, "v1.36.7-gke.100": false, "v1.37.1": false, "": true,
	} {
		if got := plan.KeepsPodLimit(kubelet); got != want {
			t.Errorf("%q: %t", kubelet, got)
		}
	}
}

func TestARaiseThatMayNotHaveTaken(t *testing.T) {
	for name, tc := range map[string]struct {
		mode    snugv1.Mode
		kubelet string
		running bool
		used    int64
		limit   int64
		hold    plan.Reason
		then    []string
	}{
		"is held":                   {mode: snugv1.ModeInPlace, limit: 100, hold: plan.RaiseNotInForce},
		"gets a new pod":            {mode: snugv1.ModeInPlaceOrRecreate, limit: 100, then: []string{"1 Evict 1 to 200m"}},
		"took on a mended kubelet":  {mode: snugv1.ModeInPlaceOrRecreate, kubelet: "v1.37.1", limit: 200},
		"took in a running pod":     {mode: snugv1.ModeInPlaceOrRecreate, running: true, limit: 200},
		"took if the pod used more": {mode: snugv1.ModeInPlaceOrRecreate, used: 101, limit: 200},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(tc.mode, 1, size(200, 0, 100, 100))
			pod, c := f.Pods[0], &f.Pods[0].Containers[0]
			f.Kubelets = map[string]string{pod.Node: tc.kubelet}
			pod.Ready, c.Running, c.Exit = tc.running, tc.running, workload.OOMKilled
			f.run(1)
			f.observe(plan.Observation{MemoryUse: map[string]int64{pod.Name: tc.used * mi}})
			pod.Ready, c.Running, c.LastStart, c.LastExit = false, false, f.Now, f.Now
			if got := f.State.LimitInForce(pod, "app", c.Actual.Limit[compute.Memory]); got != tc.limit*mi {
				t.Errorf("the next kill counts as one at %dMi", got/mi)
			}
			f.run(5)
			f.expect(t, tc.hold, append([]string{"0 Resize 1 to 200m"}, tc.then...)...)
		})
	}
}
