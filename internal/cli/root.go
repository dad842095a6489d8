// Package cli is the snug command, with a file per subcommand.
package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/utils/clock"
)

// exitCouldNotRun is the exit code of every error. Code 1 is kept for findings and differences.
const exitCouldNotRun = 2

// env is what a command takes from the world outside.
type env struct {
	genericiooptions.IOStreams
	clock        clock.WithTicker
	connection   *genericclioptions.ConfigFlags
	redirectLogs sync.Once
}

// Main runs snug with the process's arguments and streams, and returns its exit code.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)

	root := newRoot(&env{
		IOStreams:  genericiooptions.IOStreams{In: os.Stdin, Out: os.Stdout, ErrOut: os.Stderr},
		clock:      clock.RealClock{},
		connection: genericclioptions.NewConfigFlags(true),
	})
	if strings.HasPrefix(filepath.Base(os.Args[0]), "kubectl-") {
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl snug"}
	}
	if err := root.ExecuteContext(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "snug:", err)
		return exitCouldNotRun
	}
	return 0
}

func newRoot(e *env) *cobra.Command {
	root := &cobra.Command{
		Use:           "snug",
		Short:         "Keep Kubernetes workloads the right size",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetIn(e.In)
	root.SetOut(e.Out)
	root.SetErr(e.ErrOut)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w (see %s --help)", err, cmd.CommandPath())
	})
	e.connection.AddFlags(root.PersistentFlags())
	// kubectl's two dozen flags would bury snug's own in every help page.
	root.SetUsageTemplate(strings.NewReplacer(
		"Global Flags:\n{{.InheritedFlags.FlagUsages | trimTrailingWhitespaces}}",
		"kubectl's connection flags, such as --kubeconfig and --context, work too.",
	).Replace(root.UsageTemplate()))
	root.AddCommand(newInstall(e), newRun(e), newScan(e), newExplain(e), newDashboard(e), newSummary(e), newReplay(e), newPause(e), newResume(e), newRevert(e))
	return root
}
