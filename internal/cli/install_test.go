package cli

import (
	"errors"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/snug-k8s/snug/deploy"
)

func TestTheChartKnowsTheDefaultOfEachLimitingFlag(t *testing.T) {
	rules, err := deploy.Chart.ReadFile("snug/templates/_upgrade.tpl")
	_, list, _ := strings.Cut(string(rules), `"snug.limitingFlags" -}}`)
	list, _, _ = strings.Cut(list, "{{")
	flags := newRun(unconnected()).Flags()
	if err := errors.Join(err, flags.Parse(strings.Fields(list))); err != nil || flags.NFlag() == 0 {
		t.Fatalf("%d flags, and %v", flags.NFlag(), err)
	}
	flags.Visit(func(flag *pflag.Flag) {
		if flag.Value.String() != flag.DefValue {
			t.Errorf("the default of --%s is %s, and the chart says %s", flag.Name, flag.DefValue, flag.Value)
		}
	})
}
