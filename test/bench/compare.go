package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"k8s.io/utils/clock"

	"github.com/snug-k8s/snug/test/sandbox"
)

// peersAccess widens the one audited account for VPA's turn. snug has had its own roles and no more.
const peersAccess = `
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: peers}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects: [{kind: ServiceAccount, name: snug, namespace: ` + sandbox.StateNamespace + `}]
`

// compare measures snug with VPAs, then with one policy, and then upstream's recommender and updater, all with their default settings.
func compare(ctx context.Context, f *fleet, o options) (err error) {
	dir, err := os.MkdirTemp("", "snug-bench")
	if err != nil {
		return err
	}
	cluster, err := sandbox.StartBare(ctx, dir, f.podMetrics(clock.RealClock{}))
	if err != nil {
		return err
	}
	defer func() {
		if err = errors.Join(err, cluster.Stop()); err == nil {
			err = os.RemoveAll(dir)
		}
	}()
	c := &contest{stage: &stage{fleet: f, Cluster: cluster}, logs: dir, warmUp: o.warmUp, window: o.window}
	account, err := c.install(ctx, o)
	if err != nil {
		return err
	}
	progress("Loading %d pods", f.pods())
	if err := c.load(ctx); err != nil {
		return err
	}
	size, err := c.podSize(ctx)
	if err != nil {
		return err
	}

	progress("Running snug")
	snug := program{o.snug, []string{"run", "--kubeconfig", account, "--health-address=0", "--metrics-address"}, snugCycles}
	if err := c.renewVPAs(ctx); err != nil {
		return err
	}
	ours, err := c.run(ctx, c.awaitVPAs, snug)
	if err != nil {
		return err
	}
	progress("Running snug with one policy")
	if err := c.switchToPolicy(ctx); err != nil {
		return err
	}
	byPolicy, err := c.run(ctx, c.awaitPolicy, snug)
	if err != nil {
		return err
	}
	progress("Running the Vertical Pod Autoscaler")
	if err := errors.Join(cluster.Apply(ctx, "", peersAccess), c.renewVPAs(ctx)); err != nil {
		return err
	}
	peer := func(name string) program {
		return program{filepath.Join(o.peers, name), []string{"--kubeconfig", account, "--address"}, "vpa_" + name + "_execution_latency_seconds"}
	}
	theirs, err := c.run(ctx, c.awaitVPAs, peer("recommender"), peer("updater"))
	if err != nil {
		return err
	}
	fmt.Printf("%d Deployments of %d pods in %d namespaces; a pod is %d bytes of JSON\n\n", f.workloads, replicas, f.namespaces, size)
	printResults(ours, byPolicy, theirs)
	return nil
}

// install puts in both contenders' CRDs, and returns the kubeconfig that they run with.
func (c *contest) install(ctx context.Context, o options) (string, error) {
	upstream, err := os.ReadFile(filepath.Join(o.peers, "crds.yaml"))
	if err != nil {
		return "", err
	}
	if err := c.Apply(ctx, "", string(upstream)); err != nil {
		return "", err
	}
	if output, err := exec.CommandContext(ctx, o.snug, "install", "--crds-only", "--kubeconfig", c.Kubeconfig, "--cache-dir", c.logs).CombinedOutput(); err != nil {
		return "", fmt.Errorf("snug install: %w: %s", err, output)
	}
	return c.OperatorKubeconfig(ctx)
}

func printResults(ours, byPolicy, theirs result) {
	fmt.Println("| Figure | snug | With a policy | VPA | VPA ÷ snug |\n|---|---|---|---|---|")
	row := func(name string, of func(result) float64) {
		fmt.Printf("| %s | %.2f | %.2f | %.2f | %.1f |\n", name, of(ours), of(byPolicy), of(theirs), of(theirs)/of(ours))
	}
	windows := func(when string, of func(result) window) {
		row("Mean RSS"+when+", MiB", func(r result) float64 { return of(r).rssMiB })
		row("CPU"+when+", s a minute", func(r result) float64 { return of(r).cpuSeconds })
		row("Writes"+when+", a minute", func(r result) float64 { return of(r).writes })
		row("Cycle"+when+", s", func(r result) float64 { return of(r).cycleSeconds })
	}
	row("Every workload recommended, s", func(r result) float64 { return r.firstRecommendations.Seconds() })
	windows("", func(r result) window { return r.quiet })
	windows(" with churn", func(r result) window { return r.churning })
	row("Peak RSS, MiB", func(r result) float64 { return r.peakMiB })
}
