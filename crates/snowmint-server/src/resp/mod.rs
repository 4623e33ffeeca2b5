//! The Redis protocol, for code that takes its IDs from `INCR`.

mod command;
mod connection;
mod parse;
mod patience;
mod public;
mod replies;
mod session;

use std::{future::poll_fn, pin::pin, sync::Arc};

use connection::Connection;
use session::Session;
use tokio::{io::AsyncWriteExt, time::timeout};

use crate::{
    limits::UNSENT_ALLOWANCE,
    listener::{Adapter, Seat},
    metrics::Protocol,
    net::{Overdue, Socket},
    refusal::Refusal,
    service::{Phase, Service},
};

pub(crate) struct Resp {
    service: Arc<Service>,
}

impl Resp {
    pub fn new(service: Arc<Service>) -> Self {
        Self { service }
    }
}

impl Adapter for Resp {
    const PROTOCOL: Protocol = Protocol::Resp;

    async fn serve(self: Arc<Self>, socket: Socket, seat: Seat) {
        let (service, activity) = (&*self.service, socket.activity.clone());
        let mut overdue = pin!(activity.overdue(service.timeouts));
        let mut closing = pin!(service.reaches(Phase::Closing));
        let mut session = Session::new(service);
        if seat == Seat::Spare {
            session.refuse(&service.too_many_connections());
            return socket.close(&session.replies.bytes).await;
        }
        let mut connection = Connection::new(socket);
        while !session.is_over && service.phase() != Phase::Closing {
            let exchange = poll_fn(|context| connection.poll_exchange(context, &mut session));
            tokio::select! {
                biased;
                has_input = exchange => match has_input {
                    Ok(false) => break,
                    Ok(true) => {}
                    Err(_) => return,
                },
                () = &mut closing => break,
                awaited = &mut overdue => match awaited {
                    Overdue::NextRequest => break,
                    Overdue::RestOfRequest => {
                        session.refuse(&Refusal::too_slow(service.timeouts.client));
                        break;
                    }
                    Overdue::ReadingOfReply => return,
                },
            }
            let enough = session.replies.bytes.len() + UNSENT_ALLOWANCE;
            let answered = tokio::select! {
                biased;
                answered = session.run(connection.input(), enough) => answered,
                refusal = service.abandoned(|| connection.socket.has_hung_up()) => {
                    session.refuse(&refusal);
                    break;
                }
            };
            if answered > 0 {
                activity.note_request();
            }
            connection.consume(answered, session.replies.bytes.len() >= enough);
        }
        let unsent = &session.replies.bytes[connection.sent..];
        if let Ok(Ok(())) =
            timeout(service.timeouts.client, connection.socket.write_all(unsent)).await
        {
            connection.socket.close(b"").await;
        }
    }
}
