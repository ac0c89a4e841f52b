//! Without sign-in, a request acts with the kubeconfig's rights. On a shared machine any OS user can reach loopback,
//! so the kernel is asked who owns the other end of the connection.

use std::io;
use std::net::SocketAddr;

use axum::extract::{ConnectInfo, Request};
use netlink_packet_core::{NLM_F_REQUEST, NetlinkMessage, NetlinkPayload};
use netlink_packet_sock_diag::inet::{ExtensionFlags, InetRequest, SocketId, StateFlags};
use netlink_packet_sock_diag::{AF_INET, AF_INET6, IPPROTO_TCP, SockDiagMessage};
use netlink_sys::Socket;
use netlink_sys::protocols::NETLINK_SOCK_DIAG;

const ADVICE: &str = "To connect through a proxy, start it with --auth token. To let every user of this machine act \
                      with your rights, start it with --auth none.";
/// This value tells the kernel to find the socket by its addresses alone.
const NO_COOKIE: [u8; 8] = [0xff; 8];

/// Checks that the peer is this OS user. `listener` is the address that the request came to, and the error is the
/// reason for a 403.
pub(crate) fn check(request: &Request, listener: SocketAddr) -> Result<(), String> {
    let peer = request.extensions().get::<ConnectInfo<SocketAddr>>().ok_or(io::ErrorKind::NotFound.into());
    match peer.and_then(|ConnectInfo(peer)| owner_of(*peer, listener)) {
        Ok(uid) if uid == rustix::process::geteuid().as_raw() => Ok(()),
        Ok(uid) => Err(format!(
            "This connection is from another OS user (uid {uid}). probescope serves only the user who started it. {ADVICE}"
        )),
        Err(error) => Err(format!("probescope cannot tell which OS user made this connection: {error}. {ADVICE}")),
    }
}

/// Returns the uid of the client's socket with one lookup, as `ss` does. Reading /proc/net/tcp would get slower with
/// every open connection.
fn owner_of(client: SocketAddr, server: SocketAddr) -> io::Result<u32> {
    let socket_id = SocketId {
        source_address: client.ip(),
        source_port: client.port(),
        destination_address: server.ip(),
        destination_port: server.port(),
        interface_id: 0,
        cookie: NO_COOKIE,
    };
    let mut question = NetlinkMessage::from(SockDiagMessage::InetRequest(InetRequest {
        family: if client.is_ipv4() { AF_INET } else { AF_INET6 },
        protocol: IPPROTO_TCP,
        extensions: ExtensionFlags::empty(),
        states: StateFlags::all(),
        socket_id,
    }));
    question.header.flags = NLM_F_REQUEST;
    question.finalize();
    let mut bytes = vec![0; question.buffer_len()];
    question.serialize(&mut bytes);

    // The kernel has answered by the time that `send` returns, so this does not block.
    let kernel = Socket::new(NETLINK_SOCK_DIAG)?;
    kernel.send(&bytes, 0)?;
    let answer =
        NetlinkMessage::<SockDiagMessage>::deserialize(&kernel.recv_from_full()?.0).map_err(io::Error::other)?;
    match answer.payload {
        // A closed socket has no inode, and seems to belong to root. Without an exact match, the kernel may return a
        // listener on that port.
        NetlinkPayload::InnerMessage(SockDiagMessage::InetResponse(found))
            if found.header.inode != 0 && found.header.socket_id.destination_port == server.port() =>
        {
            Ok(found.header.uid)
        }
        _ => Err(io::Error::other("the kernel knows no open socket at its other end")),
    }
}

#[cfg(test)]
mod tests {
    use std::net::{TcpListener, TcpStream};

    use super::*;

    #[test]
    fn a_connection_has_an_owner_only_while_it_is_open() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = listener.local_addr().unwrap();
        let client = TcpStream::connect(server).unwrap();
        let (_accepted, peer) = listener.accept().unwrap();
        assert_eq!(owner_of(peer, server).unwrap(), rustix::process::geteuid().as_raw());
        drop(client);
        assert!(owner_of(peer, server).is_err());
    }

    #[test]
    fn a_listener_of_the_same_user_does_not_pass_for_the_client() {
        let [server, other] = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        assert!(owner_of(other.local_addr().unwrap(), server.local_addr().unwrap()).is_err());
    }
}
