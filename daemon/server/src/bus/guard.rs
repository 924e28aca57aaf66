//! Holds every call to the table in [`bullpen_dbus::access`], before its method runs.

use std::collections::HashMap;
use std::fmt::Write;

use bullpen_dbus::access;
use zbus::export::async_trait::async_trait;
use zbus::message::Header;
use zbus::names::{InterfaceName, MemberName};
use zbus::object_server::{DispatchResult2, Interface, SignalEmitter};
use zbus::zvariant::{OwnedValue, Value};
use zbus::{Connection, Message, ObjectServer, fdo};

use super::client::Client;

/// For an interface that has no properties, and no method that takes `&mut self`.
pub struct Guarded<I> {
    interface: I,
    client: Client,
}

impl<I> Guarded<I> {
    pub fn new(interface: I, client: &Client) -> Self {
        Self { interface, client: client.clone() }
    }
}

#[async_trait]
impl<I: Interface> Interface for Guarded<I> {
    fn name() -> InterfaceName<'static> {
        I::name()
    }

    fn call<'call>(
        &'call self,
        server: &'call ObjectServer,
        bus: &'call Connection,
        call: &'call Message,
        method: MemberName<'call>,
    ) -> DispatchResult2<'call> {
        let is_open = access::is_for_agents(&I::name(), &method);
        // Nothing of the method runs until its future is polled.
        match self.interface.call(server, bus, call, method) {
            DispatchResult2::Async(running) if !is_open => DispatchResult2::Async(Box::pin(async move {
                match self.client.user(bus, &call.header()).await {
                    Ok(_) => running.await,
                    Err(refusal) => Ok(bus.reply_dbus_error(&call.header(), refusal).await?),
                }
            })),
            other => other,
        }
    }

    fn call_mut<'call>(
        &'call mut self,
        _: &'call ObjectServer,
        _: &'call Connection,
        _: &'call Message,
        _: MemberName<'call>,
    ) -> DispatchResult2<'call> {
        DispatchResult2::NotFound
    }

    async fn get(
        &self,
        _: &str,
        _: &ObjectServer,
        _: &Connection,
        _: Option<&Header<'_>>,
        _: &SignalEmitter<'_>,
    ) -> Option<fdo::Result<OwnedValue>> {
        None
    }

    async fn get_all(
        &self,
        _: &ObjectServer,
        _: &Connection,
        _: Option<&Header<'_>>,
        _: &SignalEmitter<'_>,
    ) -> fdo::Result<HashMap<String, OwnedValue>> {
        Ok(HashMap::new())
    }

    async fn set_mut(
        &mut self,
        _: &str,
        _: &Value<'_>,
        _: &ObjectServer,
        _: &Connection,
        _: Option<&Header<'_>>,
        _: &SignalEmitter<'_>,
    ) -> Option<fdo::Result<()>> {
        None
    }

    fn introspect_to_writer(&self, writer: &mut dyn Write, level: usize) {
        self.interface.introspect_to_writer(writer, level);
    }
}
