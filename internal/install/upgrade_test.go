package install

import (
	"strings"
	"testing"

	"github.com/snug-k8s/snug/internal/model/untyped"
)

func TestAnUpgradeMustMentionEachLimit(t *testing.T) {
	for name, c := range map[string]struct {
		running, next, want string
		webhookDeleted      bool
	}{
		"no limits":           {running: "{args: [-v, --interval=2m]}", next: "{}"},
		"recommend only":      {running: "{recommendOnly: true}", next: "{}", want: "only recommends"},
		"still recommending":  {running: "{recommendOnly: true}", next: "{recommendOnly: true}"},
		"asked to act":        {running: "{recommendOnly: true}", next: "{recommendOnly: false}"},
		"dry run":             {running: "{args: [--dry-run]}", next: "{args: [--settle=1h]}", want: "runs with --dry-run. "},
		"still a dry run":     {running: "{args: [--dry-run]}", next: "{args: [--dry-run]}"},
		"dry run lifted":      {running: "{args: [--dry-run]}", next: "{args: [--dry-run=false]}"},
		"lifted before":       {running: "{args: [--dry-run=false, --exclude-namespaces=]}", next: "{}"},
		"in two words":        {running: "{args: [--settle, 1h]}", next: "{}", want: "--settle=1h. "},
		"changed":             {running: "{args: [--settle=1h]}", next: "{args: [--settle, 2h]}"},
		"history":             {running: "{args: [--min-history=72h]}", next: "{}", want: "or --min-history=24h to lift"},
		"no evictions":        {running: "{args: [--max-disruptions=0]}", next: "{}", want: "--max-disruptions=0"},
		"another recommender": {running: "{args: [--recommender-name=snug]}", next: "{}", want: "--recommender-name=snug"},
		"skipped namespaces":  {running: "{args: [--webhook-skip-namespaces=a]}", next: "{}", want: "namespaces=a"},
		"excluded namespaces": {running: "{args: [--on-by-default, --exclude-namespaces=a]}", next: "{args: [--on-by-default]}", want: "namespaces=a"},
		"ignored kinds":       {running: "{args: [--ignore-controller-kind=Job]}", next: "{}", want: "kind=Job"},
		"stopped":             {running: "{replicas: 0}", next: "{}", want: "scaled to 0"},
		"started":             {running: "{replicas: 0}", next: "{replicas: 2}"},
		"no webhook":          {running: "{webhook: false}", next: "{}", want: "webhook is off"},
		"webhook asked for":   {running: "{webhook: false}", next: "{webhook: true}"},
		"webhook deleted":     {running: "{}", next: "{image: newer}", webhookDeleted: true, want: "--webhook=false"},
		"webhook restored":    {running: "{}", next: "{}", webhookDeleted: true},
	} {
		t.Run(name, func(t *testing.T) {
			values := func(text string) Values {
				v, err := Values{}.With(Settings{Image: NoImage}).WithFile([]byte(text))
				must(t, err)
				return v
			}
			parts, err := Render("snug-system", values(c.running))
			must(t, err)
			execute, err := loadChart("snug-system", values(c.next), func(_, kind, _, name string) (untyped.Object, error) {
				if live := byName(parts)[kind+"/"+name]; live != nil && (kind == "Deployment" || !c.webhookDeleted) {
					return live.Object, nil
				}
				return nil, nil
			})
			must(t, err)
			limits, err := execute("snug.unmentionedLimits")
			must(t, err)
			if !strings.Contains(string(limits), c.want) || strings.Count(string(limits), "\n") != min(len(c.want), 1) {
				t.Errorf("got %q, want %q", limits, c.want)
			}
		})
	}
}
