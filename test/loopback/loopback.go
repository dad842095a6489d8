// Package loopback finds addresses for the servers that tests start as processes.
package loopback

import (
	"fmt"
	"math/rand/v2"
	"net"
	"testing"
)

// Below the ports that the kernel hands out, so that nothing gets one by chance before its server listens.
const firstPort, ports = 20000, 10000

// Reserve returns a free TCP address that no other test gets, in any process, until this one ends. Its UDP twin is the lock.
func Reserve(t testing.TB) string {
	t.Helper()
	var config net.ListenConfig
	for range 100 {
		address := fmt.Sprint("127.0.0.1:", firstPort+rand.IntN(ports))
		lock, err := config.ListenPacket(t.Context(), "udp", address)
		if err != nil {
			continue
		}
		t.Cleanup(func() { _ = lock.Close() })
		if listener, err := config.Listen(t.Context(), "tcp", address); err == nil && listener.Close() == nil {
			return address
		}
	}
	t.Fatal("found no free port on loopback")
	return ""
}
