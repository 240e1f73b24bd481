// A restart signs everyone out, and Streamlit would go on trying to reconnect. A reload asks for
// the password, and then comes back to the same link.
window.arenaSignInWatch ??= setInterval(async () => {
  const answer = await fetch("/_stcore/host-config").catch(() => null);
  if (answer?.status === 401) location.reload();
}, 3000);
