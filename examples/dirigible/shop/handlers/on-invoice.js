// A *.listener file's handler gets the value alone.
exports.onMessage = function (message) {
  const invoice = JSON.parse(message);
  console.log(`invoice for order ${invoice.order}: ${invoice.due}`);
};
