package pipe

import (
	"io"
	"net"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDeadlinesAndClosing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, server := Connect(&net.TCPAddr{}, &net.TCPAddr{})
		require.NoError(t, client.SetReadDeadline(time.Now().Add(time.Hour)))
		_, err := client.Read(make([]byte, 1))
		assert.ErrorIs(t, err, os.ErrDeadlineExceeded)

		_, err = io.WriteString(client, "last words")
		require.NoError(t, err)
		require.NoError(t, client.Close())
		heard, err := io.ReadAll(server)
		require.NoError(t, err)
		assert.Equal(t, "last words", string(heard))
		_, err = server.Write(heard)
		assert.ErrorIs(t, err, io.ErrClosedPipe)
	})
}
