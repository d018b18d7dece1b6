package secret

import (
	"slices"
	"strings"
	"testing"
)

var secrets = From([]string{
	"MY_API_KEY=value-0001", "GITHUB_TOKEN=value-0002", "DATABASE_URL=postgres://me:value-0003@db/x",
	"PGPASSWORD=postgres", "TOKEN_FILE=value-0004", "SSH_KEY=/home/me/.ssh/id", "KEYBOARD=value-0005", "A_SECRET=short",
})

func TestMask(t *testing.T) {
	got := secrets.Mask("value-0001 value-0002 value-0003 value-0004 value-0005 postgres short /home/me/.ssh/id\n-----BEGIN EC PRIVATE KEY-----\nabc\n-----END EC PRIVATE KEY-----.")
	if want := "[masked $MY_API_KEY] [masked $GITHUB_TOKEN] [masked $DATABASE_URL] value-0004 value-0005 postgres short /home/me/.ssh/id\n[masked private key]."; got != want {
		t.Error(got)
	}
}

func TestFindSeesAcrossItsWindow(t *testing.T) {
	for offset := window - 12; offset <= window; offset++ {
		found, err := secrets.Find(strings.NewReader(strings.Repeat(".", offset) + `value-0002 "-----BEGIN PRIVATE KEY-----"`))
		if err != nil || !slices.Equal(found, []string{"the value of $GITHUB_TOKEN"}) {
			t.Errorf("at %d: %v, %v", offset, found, err)
		}
	}
}
