package e2e

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/snug-k8s/snug/internal/install/selftest"
	"github.com/snug-k8s/snug/test/sandbox"
)

// scratchSpaces are the selftest's namespaces that have not been deleted.
func (in installation) scratchSpaces() (names []string) {
	var namespaces corev1.NamespaceList
	must(in.t, in.Client.List(in.t.Context(), &namespaces))
	for _, namespace := range namespaces.Items {
		if strings.HasPrefix(namespace.Name, "snug-selftest-") && namespace.DeletionTimestamp == nil {
			names = append(names, namespace.Name)
		}
	}
	return names
}

// selftest calls meanwhile once the scratch namespace is there, and checks that it is deleted in the end.
func (in installation) selftest(meanwhile func(namespace string, _ *os.Process), flags ...string) (output string, exit int) {
	command := exec.CommandContext(in.t.Context(), "snug", append([]string{"selftest", "--kubeconfig", in.Kubeconfig}, flags...)...)
	var printed bytes.Buffer
	command.Stdout, command.Stderr = &printed, &printed
	must(in.t, command.Start())
	if meanwhile != nil {
		eventually(in.t, func() error { return expect(len(in.scratchSpaces()) == 1, "there is no scratch namespace") })
		meanwhile(in.scratchSpaces()[0], command.Process)
	}
	_ = command.Wait() // the exit code is returned
	if left := in.scratchSpaces(); len(left) > 0 {
		in.t.Fatalf("%v is left after:\n%s", left, &printed)
	}
	return printed.String(), command.ProcessState.ExitCode()
}

func (in installation) feedScratch(namespace string, _ *os.Process) {
	in.Nodes.SetLoad(namespace, selftest.Name, selftest.Name, sandbox.Flat(1, selftest.Appetite/mi))
}

func (in installation) selftestPasses() {
	output, exit := in.selftest(in.feedScratch, "--timeout=1m")
	steps := 6
	if in.minor < 33 {
		steps = 4
	}
	if exit != 0 || strings.Count(output, "\nok ") != steps {
		in.t.Errorf("exit %d after:\n%s", exit, output)
	}
}

// selftestCleansUp gives the scratch pod no load, so that the first step never ends.
func (in installation) selftestCleansUp() {
	output, exit := in.selftest(nil, "--timeout=1s")
	in.says(output, "FAIL  A pod that outgrows")
	if exit != 1 {
		in.t.Errorf("a failed step exits with %d", exit)
	}
	output, _ = in.selftest(func(_ string, process *os.Process) { must(in.t, process.Signal(os.Interrupt)) })
	in.says(output, "interrupted")
}

// selftestNamesAStaleCgroup steers the scratch pod with a stand-in for the operator's Deployment.
func selftestNamesAStaleCgroup(s *space) {
	must(s.t, s.Apply(s.t.Context(), sandbox.StateNamespace, fmt.Sprintf(`
apiVersion: apps/v1
kind: Deployment
metadata: {name: snug}
spec: {replicas: 0, selector: {matchLabels: {app: snug}}, template: {metadata: {labels: {app: snug}}, spec: {%s}}}`, app("")+s.onNodeWith(sandbox.Quirks{KeepsPodLimit: true}))))
	in := installation{space: s}
	output, exit := in.selftest(in.feedScratch, "--timeout=1m")
	if exit != 1 || strings.Count(output, "\nok ") != 5 || !strings.Contains(output, "the node still enforces the old one") {
		s.t.Errorf("exit %d after:\n%s", exit, output)
	}
}
