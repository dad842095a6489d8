package cli

import (
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"
)

func TestEveryCommandHasAnExampleThatParses(t *testing.T) {
	fresh := func() *cobra.Command { return newRoot(&env{connection: genericclioptions.NewConfigFlags(true)}) }
	invocation := regexp.MustCompile(`(?m)(?:^|\|) *snug ([^|<>#\n]*)`)
	for queue := fresh().Commands(); len(queue) > 0; queue = queue[1:] {
		cmd := queue[0]
		queue = append(queue, cmd.Commands()...)
		if cmd.Hidden || !cmd.Runnable() {
			continue
		}
		if !strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Errorf("%s has no example", cmd.CommandPath())
		}
		for _, example := range invocation.FindAllStringSubmatch(strings.ReplaceAll(cmd.Example, "\\\n", ""), -1) {
			shown, args, err := fresh().Find(strings.Fields(example[1]))
			if err == nil {
				err = shown.ParseFlags(args)
			}
			if err != nil {
				t.Errorf("snug %s: %v", example[1], err)
			}
		}
	}
}
