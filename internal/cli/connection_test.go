package cli

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
)

func TestALoginInTheServersAddressIsSentAndNeverPrinted(t *testing.T) {
	var sent atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user == "admin" && password == "swordfish" {
			sent.Store(true)
		}
		http.Error(w, "down", http.StatusInternalServerError)
	}))
	defer server.Close()
	host := server.Listener.Addr().String()
	for _, address := range []string{"http://admin:swordfish@" + host, "admin:swordfish@" + host, "http://admin:swordfish%zz@" + host} {
		for _, line := range []string{"check", "scan", "install --crds-only", "pause deployment/web"} {
			home := t.TempDir()
			command := exec.CommandContext(t.Context(), "snug", append(strings.Fields(line), "--server", address)...)
			command.Env = []string{"HOME=" + home, "KUBECONFIG=" + os.DevNull}
			if output, err := command.CombinedOutput(); err == nil || strings.Contains(string(output), "swordfish") {
				t.Errorf("snug %s --server %s: %v\n%s", line, address, err, output)
			}
		}
	}
	if !sent.Load() {
		t.Error("the server never got the login")
	}
}
