package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	snugv1 "github.com/snug-k8s/snug/api/v1"
	"github.com/snug-k8s/snug/internal/model/pause"
)

// switchCommand is pause, resume or revert.
type switchCommand struct {
	name, short string
	// setting is empty for resume.
	setting, done string

	all, freeze    bool
	stateNamespace string
}

func newPause(e *env) *cobra.Command {
	s := &switchCommand{
		name: "pause", short: "Stop every change to a workload, at admission too",
		setting: pause.Paused, done: "Paused %s. Running pods keep their size, and new ones start as their template says.",
	}
	cmd := s.command(e)
	cmd.Flags().BoolVar(&s.freeze, "freeze", false, "start new pods at the size that the running ones have, not the template's")
	return cmd
}

func newResume(e *env) *cobra.Command {
	cmd := (&switchCommand{name: "resume", short: "Go on after a pause or a revert, or after a policy has stopped", done: "Resumed %s."}).command(e)
	cmd.Example += "\n  snug resume clustersizingpolicy/production"
	return cmd
}

func newRevert(e *env) *cobra.Command {
	return (&switchCommand{
		name: "revert", short: "Pause, and put the template's values back",
		setting: pause.Reverted, done: "Paused %s. The running operator now puts the template's values back; the status names any that it can't.",
	}).command(e)
}

func (s *switchCommand) command(e *env) *cobra.Command {
	cmd := &cobra.Command{
		Use:     s.name + " KIND/NAME | namespace/NAME | --all",
		Short:   s.short,
		Example: fmt.Sprintf("  snug %s deployment/web -n shop\n  snug %[1]s namespace/shop\n  snug %[1]s --all", s.name),
		Args:    cobra.MaximumNArgs(1),
		RunE:    func(cmd *cobra.Command, args []string) error { return s.run(cmd.Context(), e, args) },
	}
	cmd.Flags().BoolVar(&s.all, "all", false, "every workload in the cluster")
	stateNamespaceFlag(cmd, &s.stateNamespace)
	return cmd
}

func (s *switchCommand) run(ctx context.Context, e *env, args []string) error {
	switch {
	case s.all == (len(args) == 1):
		return errors.New("give either KIND/NAME, such as deployment/web or namespace/shop, or --all")
	case s.all && *e.connection.Namespace != "":
		return errors.New("--all means the whole cluster: leave out --namespace, or name a workload")
	}
	if s.freeze {
		s.setting, s.done = pause.Frozen, "Froze %s. Running pods keep their size, and new ones start at that size too."
	}
	api, err := e.client()
	if err != nil {
		return err
	}
	target := switchTarget{key: pause.All, subject: "the whole cluster", argument: "--all"}
	if !s.all {
		kind, ref, err := e.parseRef(args[0])
		if err != nil {
			return err
		}
		if s.setting == "" && ref.Group == snugv1.Group && strings.HasSuffix(ref.Kind, "SizingPolicy") {
			return e.resumePolicy(ctx, api, ref)
		}
		if target, err = findTarget(ctx, api, kind, ref, s.setting != ""); err != nil {
			return err
		}
	}
	wasSet, left, err := s.flip(ctx, api, target.key)
	switch {
	case apierrors.IsNotFound(err):
		return fmt.Errorf("the state namespace %s is missing: is snug installed? See --state-namespace", s.stateNamespace)
	case err != nil:
		return err
	case s.setting == "" && left[pause.All] != "":
		return fmt.Errorf("%s stays paused with the whole cluster: run snug resume --all", target.subject)
	case s.setting == "" && left[pause.NamespaceKey(target.namespace)] != "":
		return fmt.Errorf("%s stays paused with its namespace: run snug resume namespace/%s", target.subject, target.namespace)
	case s.setting == "" && !wasSet:
		fmt.Fprintf(e.ErrOut, "There was no pause on %s.\n", target.subject)
	default:
		fmt.Fprintf(e.ErrOut, s.done+"\n", target.subject)
	}
	if s.setting == pause.Paused || s.setting == pause.Frozen {
		s.warn(ctx, e, target.namespace, target.key, target.argument)
	}
	return nil
}

// flip sets or clears a switch. Resuming all clears every one.
func (s *switchCommand) flip(ctx context.Context, api client.Client, key string) (wasSet bool, left pause.Switches, _ error) {
	raced := func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
	err := retry.OnError(retry.DefaultRetry, raced, func() error {
		switches := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: s.stateNamespace, Name: pause.ConfigMap}, Data: map[string]string{}}
		if err := api.Get(ctx, client.ObjectKeyFromObject(switches), switches); client.IgnoreNotFound(err) != nil {
			return err
		}
		if switches.Data == nil {
			switches.Data = map[string]string{}
		}
		left, wasSet = switches.Data, switches.Data[key] != "" || s.all && len(switches.Data) > 0
		switch {
		case s.setting != "":
			left[key] = s.setting
		case s.all:
			clear(left)
		default:
			delete(left, key)
		}
		if switches.ResourceVersion == "" {
			return api.Create(ctx, switches)
		}
		return api.Update(ctx, switches)
	})
	return wasSet, left, err
}
