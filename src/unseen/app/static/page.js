// The server writes every screen. This sends it what the user does, one thing at a time.

const $ = (id) => document.getElementById(id);
const PATIENCE = 400; // Milliseconds before work shows its progress.
const GONE = 410;
const narrow = matchMedia("(max-width: 640px)");

// A reload keeps the visit. A copy of the tab finds none here, and begins its own.
let visit = sessionStorage.getItem("visit") ?? "";
sessionStorage.removeItem("visit");
let shown = "";
let upload = null;
const jobs = [];

async function request(method, path, body) {
  const options = { method, body, headers: { "X-Visit": visit }, keepalive: method === "DELETE" };
  const response = await fetch(path, options).catch(() => {
    throw new Error("unseen has stopped. Start it again, and open the address that it gives.");
  });
  if (!response.ok) throw new Error(await response.text(), { cause: response.status });
  return response;
}

// A job that still waits gives way to a later one of the same name.
function queue(name, run) {
  const waiting = jobs.findIndex((job, place) => place && job.name === name);
  if (waiting > 0) jobs.splice(waiting, 1);
  if (jobs.push({ name, run }) === 1) work();
}

async function work() {
  $("trouble").hidden = true;
  document.body.setAttribute("aria-busy", "true");
  const watcher = setInterval(watch, PATIENCE);
  while (jobs.length) {
    try {
      await jobs[0].run();
    } catch (error) {
      if (!jobs[0].abandoned) await report(error);
    }
    jobs.shift();
  }
  clearInterval(watcher);
  document.body.removeAttribute("aria-busy");
  $("busy").hidden = true;
}

async function report(error) {
  jobs.length = 1;
  if (error.cause === GONE) visit = shown = "";
  // The controls go back to those of the answer in view.
  show(shown);
  if (!shown) await leave();
  $("trouble").hidden = false;
  $("trouble").firstElementChild.textContent = error.message;
}

async function watch() {
  const asked = () => request("GET", "/work").then((response) => response.json());
  const [stage, share] = upload?.progress ?? (await asked().catch(() => []));
  if (!jobs.length) return;
  $("busy").hidden = false;
  $("busy").firstElementChild.textContent = `${stage || "Working"}…`;
  if (share) $("bar").value = share;
  else $("bar").removeAttribute("value");
}

// While a number is being typed, only the result is replaced.
function show(html, onlyResult = false) {
  const screen = $("screen");
  const heading = () => document.querySelector("main > :not([hidden]) h1");
  const before = heading()?.dataset.screen;
  const focused = document.activeElement;
  const states = [...screen.querySelectorAll("details, .scroll[id]")].map(
    ({ id, open, scrollLeft, scrollTop }) => ({ id, open, scrollLeft, scrollTop }),
  );
  const fresh = document.createElement("template");
  fresh.innerHTML = shown = html;
  const result = onlyResult && $("result") && fresh.content.getElementById("result");
  if (result) $("result").replaceWith(result);
  else screen.replaceChildren(fresh.content);
  $("start").hidden = Boolean(html);
  $("restart").hidden = screen.hidden = !html;
  $("spoken").textContent = screen.querySelector("[data-spoken]")?.textContent ?? "";
  const same = heading().dataset.screen === before;
  if (same) for (const { id, ...state } of states) Object.assign($(id) ?? {}, state);
  else scrollTo(0, 0);
  if ("live" in focused.dataset && !focused.isConnected) $(focused.id)?.replaceWith(focused);
  ((same && $(focused.id)) || heading()).focus({ preventScroll: true });
}

async function act(name, value = "", onlyResult = false) {
  const action = JSON.stringify({ name, value, narrow: narrow.matches });
  const response = await request("POST", "/action", action);
  const saved = response.headers.get("Content-Disposition");
  if (!saved) {
    const html = await response.text();
    return jobs[0].abandoned || show(html, onlyResult);
  }
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await response.blob());
  link.download = decodeURIComponent(saved.split("''")[1]);
  link.click();
  setTimeout(URL.revokeObjectURL, 60_000, link.href);
}

async function leave() {
  const leaving = visit && request("DELETE", "/visit").catch(() => {});
  visit = "";
  await leaving;
  if (shown) show("");
}

async function begin() {
  await leave();
  visit = await (await request("POST", "/visit")).text();
}

// Only XMLHttpRequest reports how much has been sent.
function send(file, part, tell) {
  return new Promise((resolve, reject) => {
    const sending = (upload.sending = new XMLHttpRequest());
    sending.open("PUT", `/file?${new URLSearchParams({ name: file.name, as: part })}`);
    sending.setRequestHeader("X-Visit", visit);
    sending.upload.onprogress = (event) => tell(event.loaded);
    sending.onabort = () => reject(new Error("Stopped."));
    sending.onerror = () => reject(new Error(`Could not send ${file.name}. Drop files, not folders.`));
    sending.onload = () =>
      sending.status < 300 ? resolve() : reject(new Error(sending.response, { cause: sending.status }));
    sending.send(file);
  });
}

function sendAll(files, part) {
  const total = files.reduce((sum, file) => sum + file.size, 0);
  queue("upload", async () => {
    const { most, mostBytes } = document.body.dataset;
    if (total > mostBytes) {
      throw new Error(`The page takes at most ${most}. Use a smaller file, or the command unseen.`);
    }
    if (part === "new" || part === "pasted") await begin();
    let sent = 0;
    upload = { progress: ["Uploading", 0] };
    try {
      for (const file of files) {
        await send(file, part, (loaded) => (upload.progress[1] = (sent + loaded) / total));
        sent += file.size;
      }
    } finally {
      upload = null;
      if (sent || !total) await act("show");
    }
  });
}

function copy(button) {
  // The newer clipboard is closed to pages that are served to a class without HTTPS.
  getSelection().selectAllChildren($(button.dataset.copy));
  button.textContent = document.execCommand("copy") ? "Copied" : "Press Ctrl+C";
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (!button) return;
  const { id, name, value, dataset } = button;
  if (dataset.copy) copy(button);
  else if (dataset.upload) {
    Object.assign($("files"), { value: "", multiple: dataset.upload !== "metadata" });
    $("files").dataset.part = dataset.upload;
    $("files").click();
  } else if (id === "paste") {
    if ($("cells").value.trim()) sendAll([new File([$("cells").value], "pasted.tsv")], "pasted");
    else $("cells").focus();
  } else if (id === "stop") {
    upload?.sending.abort();
    request("DELETE", "/work").catch(() => {});
  } else if (id === "restart") {
    jobs.splice(1);
    for (const job of jobs) job.abandoned = true;
    upload?.sending.abort();
    $("cells").value = "";
    leave();
  } else if (id === "dismiss") $("trouble").hidden = true;
  // A second click would act on a screen that the user has not seen.
  else if (name && !jobs.some((job) => job.name === name + value)) {
    queue(name + value, async () => {
      if (name === "example") await begin();
      await act(name, value);
    });
  }
});

document.addEventListener("change", ({ target }) => {
  const { name, value, dataset } = target;
  if (target.files?.length) sendAll([...target.files], dataset.part ?? "new");
  else if (name && !("live" in dataset)) queue(name, () => act(name, value));
});

document.addEventListener("input", ({ target: { name, value, dataset } }) => {
  if ("live" in dataset) queue(name, () => act(name, value, true));
});

// Dropped files begin afresh, unless the screen asks for a table of treatments.
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dragging", type === "dragover");
    const part = document.querySelector("#screen .main[data-upload]")?.dataset.upload ?? "new";
    if (type === "drop") sendAll([...event.dataTransfer.files], part);
  });
}

addEventListener("pagehide", () => {
  if (!visit) return;
  sessionStorage.setItem("visit", visit);
  request("DELETE", "/visit?soon").catch(() => {});
});
addEventListener("pageshow", () => visit && queue("show", () => act("show")));
narrow.addEventListener("change", () => $("result") && queue("show", () => act("show")));
