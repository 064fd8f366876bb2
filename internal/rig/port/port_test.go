package port_test

import (
	"net"
	"net/netip"
	"testing"

	"stride/internal/rig/port"
)

func TestReservationExcludesOthersButNotTheServer(t *testing.T) {
	var mine, theirs port.Set
	defer mine.Release()
	defer theirs.Release()
	addr, err := mine.Reserve(0)
	if err != nil {
		t.Fatal(err)
	}
	number := int(netip.MustParseAddrPort(addr).Port())
	if _, err := theirs.Reserve(number); err == nil {
		t.Fatal("a reserved port was reserved again")
	}
	server, err := net.Listen("tcp", addr)
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	mine.Release()
	if _, err := theirs.Reserve(number); err == nil {
		t.Fatal("a port with a listener was reserved")
	}
}
